"""A Thrust and CUB program that nvcc built, against its own arithmetic and CUB's storage sizes."""

import pytest
from applications import PROGRAMS, check_by_the_ledger, run_application, with_and_without_a_plant
from support.harness import BUILD, sites_in, text_report, total
from support.reports import section

HELD_AT_THE_PEAK = ("make_counts", "make_keys", "make_room", "sort_with_cub")
SOURCE = PROGRAMS / "histogram.cu"


@with_and_without_a_plant
@pytest.mark.parametrize("runtime", ["shared", "static"])
def test_histogram(tmp_path, runtime, planted):
    run = run_application(tmp_path, BUILD / "apps" / f"histogram-{runtime}", planted=planted)
    check_by_the_ledger(run.process, run.ledger, ["program"], planted)
    run.check_copies()

    space, sizes = run.space("device", 0), dict(run.book)
    batches = sizes.pop("batches")
    times = {**dict.fromkeys(sizes, batches), "make_counts": 1}
    asked = {function: total(space, function, "total_bytes") for function in sizes}
    assert asked == {function: times[function] * size for function, size in sizes.items()}

    # The peak comes in the last batch, before it forgets its block.
    at_peak = {function: sizes[function] for function in HELD_AT_THE_PEAK}
    at_peak["count_and_forget"] = (batches - 1) * sizes["count_and_forget"]
    assert {function: total(space, function, "bytes_at_peak") for function in at_peak} == at_peak
    assert space["peak_bytes"] == sum(at_peak.values())

    (leak,) = sites_in(space, "count_and_forget")
    assert leak["live_bytes"] == space["live_bytes"] == batches * sizes["count_and_forget"]
    (line,) = (
        number
        for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
        if "cudaMalloc(" in text
    )
    held = section(text_report(run.directory), "Still held at exit, GPU 0")
    assert f"{batches} blocks count_and_forget (histogram.cu:{line})" in held
    assert f"count_and_forget (histogram.cu:{line})" in section(run.stderr, "Unfreed GPU memory")
