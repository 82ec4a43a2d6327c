"""The examples of examples/api run with and without the profiler."""

import pytest
from support.harness import BUILD, ROOT, execute

SAYS = {
    "scopes": ["the step needed 9 MiB", "[decode] done: host +0 B", "step/decode"],
    "nvtx": ["step/forward", "+4.0 MiB"],
    "allocator": ["parameter 6.0 MiB, activation 2.0 MiB"],
    "queries": ["host: peak 3000000 bytes, 100% of blocks freed", "0 GPU allocations"],
    "profiling": ["[serve] took", "(+32.0 MiB), 1 allocation;"],
    "debugging": ["double_free of block 1", "block 2 is still live", "1 still live, 1 error;"],
    "integration": ["malloc hooks: active", "cuda hooks: unused"],
}


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/api/*.c")))
def test_example(profile, name):
    example = BUILD / "examples/api" / name
    plain = execute(example)
    assert (plain.returncode, plain.stderr) == (0, "")
    run = profile(example, report="stderr")
    for words in SAYS[name]:
        assert words in run.stdout + run.stderr
