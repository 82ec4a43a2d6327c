"""The benchmark: gpumemtrace beside its peers, as ratios from one run."""
