"""A process whose sites change faster than its capture may be written."""

import time
from itertools import count, islice
from pathlib import Path

from support.harness import find_space, preloaded, program, read_report, text_report
from support.life import eventually, held, started

BUSY_SITES = Path(__file__).parent / "programs" / "busy_sites.c"
SITES, HOLD_BYTES = 6000, 100_000
HOLD = SITES  # the number of hold()'s site in the model


def changes():
    """What busy_sites.c does, as (site, bytes)."""
    for number in count():
        for site in range(SITES):
            most, size = site % 5 + 1, 1000 + site % 5000
            yield site, size if number % (2 * most) < most else -size
        yield HOLD, HOLD_BYTES


def held_after(events):
    """Each site's bytes, the peak, and the number of events up to it."""
    sites, level, peak = [0] * (SITES + 1), 0, (0, 0)
    for number, (site, size) in enumerate(islice(changes(), events), 1):
        sites[site] += size
        level += size
        if level > peak[0]:
            peak = level, number
    return sites, *peak


def number_of(site):
    """None for the remainder."""
    functions = [frame["function"] or "" for frame in site["stack"]]
    if functions == ["[unsaved]"]:
        return None
    digits = [name[4] for name in functions if name.startswith("step")]
    return int("".join(digits[:-1])) if digits else HOLD


def check(process):
    """Holds a capture against the model. Gives the number of sites that are too low."""
    host = find_space(process, "host")
    live, peak_bytes, peak_events = held_after(host["allocations"] + host["frees"])
    assert (host["live_bytes"], host["peak_bytes"]) == (sum(live), peak_bytes)
    sites = {number_of(site): site for site in host["sites"]}
    for figure in "live_bytes", "live_blocks", "allocations", "total_bytes":
        assert sum(site[figure] for site in sites.values()) == host[figure]
    assert sum(site["bytes_at_peak"] for site in sites.values()) == peak_bytes
    sites.pop(None, None)
    at_peak = held_after(peak_events)[0]
    lacks = [live[number] - site["live_bytes"] for number, site in sites.items()]
    lacks += [at_peak[number] - site["bytes_at_peak"] for number, site in sites.items()]
    assert min(lacks) >= 0 and held(process) == live[HOLD]
    return sum(map(bool, lacks))


def only_process(directory, *filters):
    (process,) = read_report(directory, *filters)["processes"]
    return process


def bytes_written(process):
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[3])


def test_a_busy_process_writes_little_and_overstates_no_site(tmp_path):
    with started(program(BUSY_SITES), SITES, env=preloaded(tmp_path)) as process:
        process.stdout.readline()
        eventually(lambda: "sites" in only_process(tmp_path, "--top", 1)["stale"])
        start, before = time.monotonic(), bytes_written(process)
        time.sleep(2)
        # A slow machine cannot fail this. The megabyte is for what was saved up.
        assert bytes_written(process) - before < 100_000 * (time.monotonic() - start) + 10**6
    assert check(only_process(tmp_path))
    assert "the rest is under [unsaved]" in " ".join(text_report(tmp_path).split())


def test_every_detail_is_saved_once_it_is_quiet(tmp_path):
    with started(program(BUSY_SITES), SITES, 47, env=preloaded(tmp_path)) as process:
        while process.stdout.readline() != "ready\n":
            pass
        eventually(lambda: held(only_process(tmp_path, "--top", 1)) == 47 * HOLD_BYTES)
        eventually(lambda: not only_process(tmp_path, "--top", 1)["stale"])
        assert check(only_process(tmp_path)) == 0


def test_every_detail_is_saved_at_an_exit_in_the_midst_of_it(profile):
    process = profile(program(BUSY_SITES), SITES, 47).process
    assert (check(process), process["stale"], process["notes"]) == (0, [], [])
