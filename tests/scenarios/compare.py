"""Puts a process of a JSON report and an oracle into one shape, so that they compare with ==.

An oracle is the simulator's ledger or a scenario's own book. Standard library only.
"""

from support.harness import BUILD

SCENARIOS = BUILD / "scenarios"
ROUTES = ("linked", "dlsym", "look-up", "look-up-v1", "per-thread", "entry-point")
SPACE_FIGURES = ("live_bytes", "live_blocks", "total_bytes", "allocations", "frees", "peak_bytes")
SITE_FIGURES = ("live_bytes", "total_bytes", "allocations", "bytes_at_peak")
POLLED = ("vram_free_bytes", "vram_total_bytes")


def scenario(name, *numbers, route="look-up"):
    """The command that runs a driver scenario."""
    return [SCENARIOS / ("driver-linked" if route == "linked" else "driver"), route, name, *numbers]


def functions(stack):
    return [frame["function"] for frame in stack or []]


def label_of(stack, labels):
    """The innermost function that the oracle names as a site, or an empty label."""
    inner_first = [function for function in functions(stack) if function in labels]
    if not inner_first:
        return ""
    # One way to hold memory can be built on another; the scenario names the outer one.
    holders = [function for function in inner_first if function.startswith("hold_")]
    return holders[-1] if holders else inner_first[0]


def reported_spaces(process, oracle):
    labels = {label for space in oracle["spaces"].values() for label in space["sites"]}
    spaces = {}
    for space in process["spaces"]:
        if space["kind"] not in ("device", "managed", "pinned") or not space["allocations"]:
            continue
        name = f"device:{space['device']}" if space["kind"] == "device" else space["kind"]
        assert name not in spaces, f"two spaces are called {name}"
        sites = {}
        for site in space["sites"]:
            sums = sites.setdefault(label_of(site["stack"], labels), dict.fromkeys(SITE_FIGURES, 0))
            for figure in SITE_FIGURES:
                sums[figure] += site[figure]
        spaces[name] = {**{figure: space[figure] for figure in SPACE_FIGURES}, "sites": sites}
    return spaces


def flatten(tree, prefix=""):
    leaves = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            leaves.update(flatten(value, f"{prefix}{key}/"))
        else:
            leaves[prefix + key] = value
    return leaves


def differences(process, oracle, ignore=POLLED):
    """{figure: (reported, expected)} for each figure of the spaces and the probe that differs."""
    probe = {name: process["probe"][name] for name in oracle["probe"]}
    reported = flatten({**reported_spaces(process, oracle), "probe": probe})
    expected = flatten({**oracle["spaces"], "probe": oracle["probe"]})
    return {
        key: (reported.get(key), expected.get(key))
        for key in sorted(reported.keys() | expected.keys())
        if reported.get(key) != expected.get(key) and key.rpartition("/")[2] not in ignore
    }


def device_of(process, ordinal=0):
    (device,) = (device for device in process["devices"] if device["device"] == ordinal)
    return device


def shares(moment):
    """{owner: bytes} of a device, its "at_end" or an out-of-memory, without the empty ones."""
    return {share["owner"]: share["bytes"] for share in moment["breakdown"] if share["bytes"] != 0}
