"""PyTorch programs with one planted cause each, or none. The others are in tests/answers."""

from pathlib import Path

import pytest
from pytorch import gpu_process, run_python
from support.answers import HEALTHY, check_answer, findings

PLANTED = Path(__file__).parent / "planted"
CARD = {"GPUSIM_PROFILE": "realistic", "GPUSIM_CAPACITY": "8G"}
# The kind of the finding, and the exit status.
FOUND = {
    "summed_losses.py": ("leak", 1),
    "first_batch_too_large.py": ("too_large", 1),
    "pinned_down_segments.py": ("fragmentation", 1),
    "kept_pinned_batches.py": ("leak", 0),
    "adam_steps.py": (HEALTHY, 0),
    "kept_predictions.py": ("leak", 0),
    "hook_keeps_outputs.py": ("leak", 1),
    "weights_too_large.py": ("too_large", 1),
    "memory_fraction.py": ("limit", 1),
    "longer_and_longer.py": (HEALTHY, 0),
    "accumulated_gradients.py": (HEALTHY, 0),
    "kept_in_a_function.py": ("leak", 0),
    "reference_cycle.py": ("leak", 0),
    "stored_exceptions.py": ("leak", 0),
    "embedding_drift_monitor.py": ("leak", 0),
    "evaluation_after_training.py": ("leak", 0),
    "recording_callback.py": ("leak", 0),
    "long_sum_of_losses.py": ("leak", 1),
    "chat_decoder_key_value_cache.py": (HEALTHY, 0),
    "finetune_gradual_unfreezing.py": (HEALTHY, 0),
}
# The holder that the first screen names, and the advice that the mended program follows.
HOLDERS = {
    "summed_losses.py": ("`total`, through its autograd graph", ".item()"),
    "kept_in_a_function.py": ("`history[*]` (list in main)", ".item()"),
    "reference_cycle.py": ("garbage that awaits Python's collector (Result", "weakref"),
    "embedding_drift_monitor.py": ("`samples[*]` (list)", ".detach().cpu()"),
    "evaluation_after_training.py": ("`outputs[*]` (list in main)", "from `outputs` "),
    "recording_callback.py": ("`callbacks[*].outputs[*]`", "from `callbacks[*].outputs` "),
    "long_sum_of_losses.py": ("`total`, through its autograd graph", ".detach()"),
    "stored_exceptions.py": ("`errors[*].__traceback__`", "In `errors`, keep only str(error)"),
}


def run_program(folder, name, *arguments, env=None, **options):
    return run_python(
        folder, PLANTED / name, *arguments, env=CARD | (env or {}), host=None, **options
    )


@pytest.mark.parametrize("name", FOUND)
def test_the_answer_and_its_next_step(tmp_path, name):
    kind, status = FOUND[name]
    run = run_program(tmp_path, name, status=status, report="stderr")
    check_answer(run, PLANTED / name, kind)
    if name in HOLDERS:
        holder, step = HOLDERS[name]
        assert f"held by  {holder}" in run.stderr
        assert step in findings(run)[0]["text"]
    if kind is HEALTHY:
        assert gpu_process(run)["holders"] == []
    else:
        (tmp_path / "mended").mkdir()
        advice = findings(run)[0]["text"].rstrip(".").split()
        variables = dict(word.split("=") for word in advice if word.startswith("PYTORCH_"))
        assert findings(run_program(tmp_path / "mended", name, "mended", env=variables)) == []
