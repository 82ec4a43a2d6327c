"""Reads --format torch-snapshot."""

import pickle
import pickletools

from support.harness import COMMAND, succeed

# Those that the viewer's own reader has, in torch/utils/viz/MemoryViz.js, and we need.
OPERATIONS = {
    *("PROTO", "STOP", "MARK", "EMPTY_DICT", "SETITEMS", "EMPTY_LIST", "APPEND", "TUPLE2"),
    *("BININT", "LONG1", "BINUNICODE", "LONG_BINPUT", "LONG_BINGET"),
}


def read_snapshot(directory, *filters, warning=""):
    path = directory.parent / "snapshot.pickle"
    result = succeed(COMMAND, "report", "--format=torch-snapshot", "-o", path, *filters, directory)
    assert warning in result.stderr
    assert warning or "snapshot" not in result.stderr
    written = path.read_bytes()
    assert {operation.name for operation, *_ in pickletools.genops(written)} <= OPERATIONS
    snapshot = pickle.loads(written)
    for segment in snapshot["segments"]:
        address = segment["address"]
        for block in segment["blocks"]:
            assert block["address"] == address
            address += block["size"]
        assert address == segment["address"] + segment["total_size"]
    return snapshot


def live_sizes(snapshot):
    """For each segment: its size, and those of its live blocks."""
    return [
        (
            segment["total_size"],
            [block["size"] for block in segment["blocks"] if block["state"] == "active_allocated"],
        )
        for segment in snapshot["segments"]
    ]
