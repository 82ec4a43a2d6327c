"""One failure that the program saw is one event."""

import pytest
from support.captures import OOM_A, OOM_B, SECOND, Capture
from support.harness import GIB, read_report, text_report

TRAIN, LOAD = ("train", "app.py", 7), ("load", "app.py", 3)
ASK, GIVE_UP = [("grow", "pool.py", 1), ("take", "pool.py", 5)], [("take", "pool.py", 9)]
DRIVER = {"kind": 2, "call": "cudaMalloc"}
POOL = {"kind": 5, "pool": "torch"}
EVENTS = {
    "d": (DRIVER, [*ASK, TRAIN]),  # the driver refuses the pool
    "p": (POOL, [*GIVE_UP, TRAIN]),  # the pool gives up
    "P": ({**POOL, "recovered": 1}, [*GIVE_UP, TRAIN]),  # and the program's retry succeeds
    "r": ({**DRIVER, "recovered": 1}, [*ASK, TRAIN]),  # the pool's own retry succeeds
    "t": ({**DRIVER, "thread": 1}, [*ASK, TRAIN]),
    "g": ({**DRIVER, "device": 1}, [*ASK, TRAIN]),
    "o": (DRIVER, [LOAD]),  # the driver refuses other code
    "c": (DRIVER, [ASK[0], "cut"]),
}


@pytest.mark.parametrize(
    ("recorded", "shown"),
    [
        ("dd", "dd"),
        ("ddp", "p"),
        ("dpddp", "pp"),
        ("ddP", "P"),
        ("dtdp", "tp"),
        ("drp", "drp"),
        ("gp", "gp"),
        ("op", "op"),
        ("oddp", "op"),
        ("ccp", "p"),
    ],
)
def test_the_refusals_inside_a_pools_call_are_its_failure(tmp_path, recorded, shown):
    capture = Capture()
    for number, letter in enumerate(recorded):
        fields, frames = EVENTS[letter]
        where = {"stack": capture.stack(*frames), "mark": None}
        capture.add("oom", id=number, requested_bytes=ord(letter), **where, **fields)
    capture.write(tmp_path)
    ooms = read_report(tmp_path)["processes"][0]["ooms"]
    assert "".join(chr(oom["requested_bytes"]) for oom in ooms) == shown
    assert text_report(tmp_path, "--format", "perfetto").count("requested_bytes") == len(shown)


def test_a_failure_takes_what_it_lacks_from_its_refusals(tmp_path):
    capture = Capture()
    device = capture.gpu()
    device.change(SECOND, capture.line("load"), 3 * GIB)
    device.mark(OOM_A, 2 * SECOND)
    capture.add("oom", id=1, **DRIVER, free_bytes=GIB, mark=OOM_A)
    capture.add("oom", id=2, **POOL, free_bytes=None, mark=OOM_B)
    capture.add("oom", id=3, **DRIVER, recovered=1, mark=OOM_B)
    capture.write(tmp_path)
    failure, _ = read_report(tmp_path)["processes"][0]["ooms"]
    assert failure["free_bytes"] == GIB
    assert failure["breakdown"][0]["bytes"] == 3 * GIB
