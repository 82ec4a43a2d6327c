"""Writes captures by the documented format, for runs that are hard to stage for real."""

import re
import struct
import zlib
from collections import defaultdict

from support.harness import GIB, MIB, ROOT

MS, SECOND = 10**6, 10**9
HEADER = b"\x89GMTRC\r\n" + struct.pack("<I", 1)
KINDS = ["host", "mmap", "device", "managed", "pinned", "pool", "shared"]
PEAK, DEVICE_PEAK, OOM_A, OOM_B = range(4)
STATE, EVENTS = 1, 2


def read_layouts():
    source = "".join(path.read_text() for path in (ROOT / "common/capture").glob("*records.h"))
    source = re.sub(r"/\*.*?\*/", "", source, flags=re.DOTALL).replace("\\\n", " ")
    layouts = {}
    for number, upper, name in re.findall(r"X\((\d+), (\w+), (\w+)\)", source):
        fields = re.search(rf"#define {upper}_FIELDS\(INT, TEXT\)(.*)", source)[1]
        layouts[name] = int(number), re.findall(r"(INT|TEXT)\((\w+)\)", fields)
    return layouts


LAYOUTS = read_layouts()
OWNERS = re.findall(r'X\(\w+, "(.*)"\)', (ROOT / "common/capture/resident_records.h").read_text())


def varint(value):
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def record(record_name, /, **values):
    """Fields left out are 0 or empty; None is unknown."""
    number, fields = LAYOUTS[record_name]
    body = b""
    for form, name in fields:
        value = values.pop(name, 0 if form == "INT" else b"")
        if form == "TEXT":
            data = value.encode() if isinstance(value, str) else value
            body += varint(len(data)) + data
        else:
            body += varint(0 if value is None else (value << 1 ^ value >> 63) + 1)
    assert not values, values
    return varint(number) + varint(len(body)) + body


def chunk(payload, kind=STATE, length=None):
    head = struct.pack("<III", length or len(payload), kind, zlib.crc32(payload))
    return head + struct.pack("<I", zlib.crc32(head)) + payload


class Ledger:
    """A naive one: it copies every site at each mark and snapshot."""

    def __init__(self, capture, kind, device, pool):
        self.capture, self.id = capture, len(capture.ledgers)
        self.identity = {"kind": KINDS.index(kind), "device": device, "pool": pool}
        self.sites, self.marks = {}, {}
        self.held, self.totals = defaultdict(lambda: (0, 0)), defaultdict(lambda: (0, 0))
        self.level, self.changes, self.snapshots = 0, [], []
        self.sampled = False

    def change(self, time, stack, size, tag=0, scope=0):
        """A negative size is a free."""
        site = self.sites.setdefault((stack, tag), len(self.sites))
        held, total = self.held[site], self.totals[site]
        self.held[site] = held[0] + size, held[1] + (1 if size > 0 else -1)
        if size > 0:
            self.totals[site] = total[0] + size, total[1] + 1
        self.level += size
        self.changes.append((time, self.level))
        self.snapshots.append((time, self.level, dict(self.held)))
        if self.level > self.marks.get(PEAK, (0, 0))[1]:
            self.mark(PEAK, time, scope)
        if self.identity["kind"] > KINDS.index("mmap"):
            where = {"space": self.id, "site": site, "stack": stack, "scope": scope}
            self.capture.events.append(
                record("event", is_free=size < 0, time_ns=time, bytes=abs(size), **where)
            )

    def mark(self, mark, time, scope=0):
        self.marks[mark] = time, self.level, dict(self.held), scope

    def records(self, changes_per_point):
        space = {"space": self.id}
        totals = [sum(figures) for figures in zip((0, 0), *self.totals.values(), strict=True)]
        blocks = sum(held[1] for held in self.held.values())
        figures = {"live_bytes": self.level, "live_blocks": blocks, "sampled": self.sampled}
        counts = {"total_bytes": totals[0], "allocations": totals[1], "frees": totals[1] - blocks}
        yield record("space", id=self.id, **self.identity, **figures, **counts)
        for mark, (time, level, _, scope) in self.marks.items():
            yield record(
                "mark", **space, mark=mark, epoch=1, time_ns=time, bytes=level, scope=scope
            )
        for (stack, tag), site in self.sites.items():
            live = dict(zip(("live_bytes", "live_blocks"), self.held[site], strict=True))
            total = dict(zip(("total_bytes", "allocations"), self.totals[site], strict=True))
            yield record("site", **space, id=site, stack=stack, tag=tag, epoch=1, **live, **total)
            for mark, (_, _, held, _) in self.marks.items():
                if site in held:
                    yield record("site_mark", mark=mark, bytes=held[site][0], blocks=held[site][1])
        for start in range(0, len(self.changes), changes_per_point):
            yield point(self.id, self.changes[start : start + changes_per_point])
        for (time, level, held), later in zip(self.snapshots, self.snapshots[1:], strict=False):
            yield record("snapshot", **space, time_ns=time, until_ns=later[0], live_bytes=level)
            for site, (size, count) in held.items():
                if size:
                    yield record("snapshot_site", site=site, bytes=size, blocks=count)


def point(space, changes):
    high = max(changes, key=lambda change: change[1])
    times = {"first_ns": changes[0][0], "high_ns": high[0], "last_ns": changes[-1][0]}
    low = min(level for _, level in changes)
    levels = {"high_bytes": high[1], "low_bytes": low, "last_bytes": changes[-1][1]}
    return record("point", space=space, **times, **levels)


class Capture:
    """One process of an elsewhere that booted long ago. `start` counts from the run's start."""

    def __init__(self, pid=100, command=("app",), start=0, **process):
        words = b"".join((w.encode() if isinstance(w, str) else w) + b"\0" for w in command)
        usual = {"run_id": "run", "host": "node", "boot_id": "boot", "rank": None}
        clocks = {"start_monotonic_ns": SECOND + start, "start_realtime_ns": 10**18 + start}
        self.pid = pid
        self.parts = [record("process", pid=pid, command=words, **{**usual, **clocks, **process})]
        self.numbers = {"module": {}, "location": {}, "frame": {}}
        self.ledgers, self.events, self.tail = [], [], []
        self.stale = 0

    def number(self, record_name, /, **values):
        known, key = self.numbers[record_name], tuple(values.items())
        if key not in known:
            known[key] = len(known) + 1
            self.parts.append(record(record_name, **values))
        return known[key]

    def stack(self, *frames):
        """Leaf first: (function, file, line) for Python, a module's path, "cut" or "short"."""
        caller = 0
        for frame in reversed(frames):
            if isinstance(frame, tuple):
                where = {"kind": 1, **dict(zip(("function", "file", "line"), frame, strict=True))}
            elif frame in ("cut", "short"):
                where = {"kind": 2 if frame == "cut" else 4}
            else:
                module = self.number("module", path=frame, is_program=frame.endswith("/app"))
                where = {"module": module, "address": 0x1234}
            caller = self.number("frame", caller=caller, location=self.number("location", **where))
        return caller

    def line(self, function):
        return self.stack((function, "/project/app.py", 7))

    def space(self, kind, device=-1, pool=""):
        self.ledgers.append(Ledger(self, kind, device, pool))
        return self.ledgers[-1]

    def gpu(self, device=0, uuid="GPU-a"):
        self.add("device", device=device, uuid=uuid, name="Test GPU", capacity_bytes=80 * GIB)
        return self.space("device", device)

    def resident(self, time, owners, sites=(), **figures):
        """The peak, the latest account and one of the history. A site is (owner, stack, size)."""
        size = sum(owners.values())
        anonymous = size - owners.get("code and files", 0) - owners.get("shared memory", 0)
        usual = {"time_ns": time, "bytes": size, "anonymous_bytes": anonymous, "charge_bytes": None}
        for slot in range(3):
            self.add("account", slot=slot, **{**usual, **figures})
            for owner, owned in owners.items():
                self.add("account_owner", owner=OWNERS.index(owner), bytes=owned)
            for owner, stack, held in sites:
                where = {"owner": OWNERS.index(owner), "stack": stack}
                self.add("account_site", **where, bytes=held, held_bytes=held, blocks=1)

    def add(self, record_name, /, **values):
        self.tail.append(record(record_name, **values))

    def encode(self, end=10 * SECOND, status=0, signal=None, log=True, changes_per_point=1):
        """With status None and no signal, it has no end record."""
        ledgers = [part for ledger in self.ledgers for part in ledger.records(changes_per_point)]
        progress = record("progress", time_ns=end, events_logged=len(self.events), stale=self.stale)
        data = HEADER + chunk(b"".join([*self.parts, progress, *ledgers, *self.tail]))
        if self.events:
            data += chunk(b"".join(self.events if log else self.events[1:]), EVENTS)
        if signal:
            return data + chunk(record("end", ended=3, exit_status=None, signal=signal))
        if status is None:
            return data
        return data + chunk(record("end", ended=1, exit_status=status, signal=None, is_complete=1))

    def write(self, directory, **ending):
        directory.mkdir(exist_ok=True)
        path = directory / f"{self.pid}.gmt"
        path.write_bytes(self.encode(**ending))
        return path


def training_run(pid=100, **process):
    """PyTorch-shaped, with a record of nearly every type. It dies of an out-of-memory at 9 s."""
    capture = Capture(pid, ("python", "train.py"), **process)
    torch = "/env/lib/python3.12/site-packages/torch"
    main = ("main", "/project/train.py", 9)
    weights = capture.stack(("Linear.__init__", f"{torch}/nn/modules/linear.py", 3), main)
    forward = (("attention", "/project/model.py", 88), ("Block.forward", "/project/model.py", 140))
    activations = capture.stack(("softmax", f"{torch}/nn/functional.py", 5), *forward, main)
    segment = capture.stack("libcudart.so.12", "libc10_cuda.so", main)
    nccl = capture.stack("libcuda.so.1", "libnccl.so.2", "libtorch_cuda.so", main)
    capture.add("scope", id=1, label="step", count=3)
    capture.add("scope", id=2, parent=1, label="forward", count=3)
    usage = {"peak_bytes": 60 * GIB, "peak_increase_bytes": 40 * GIB, "delta_bytes": GIB}
    capture.add("scope_usage", space="pool:torch", **usage)

    device, pool = capture.gpu(), capture.space("pool", 0, "torch")
    capture.space("host").change(MS, capture.stack(main), 5 * MIB)
    device.change(1 * SECOND, nccl, 2 * GIB)
    device.change(2 * SECOND, segment, 72 * GIB, scope=2)
    pool.change(3 * SECOND, weights, 20 * GIB)
    pool.change(4 * SECOND, activations, 40 * GIB, scope=2)
    pool.mark(DEVICE_PEAK, 4 * SECOND)
    pool.change(5 * SECOND, activations, -40 * GIB)
    pool.change(6 * SECOND, activations, 30 * GIB, scope=2)
    for ledger in capture.ledgers:
        ledger.mark(OOM_A, 9 * SECOND, 2)

    driver = {"context_bytes": GIB // 2, "module_bytes": GIB // 4, "unexplained_bytes": GIB // 4}
    totals = {"used_bytes": 75 * GIB, "held_bytes": 74 * GIB}
    for mark, time in ((PEAK, 2 * SECOND), (OOM_A, 9 * SECOND)):
        capture.add("breakdown", mark=mark, time_ns=time, polled_ns=time, **totals, **driver)
    capture.add("context", id=1, destroyed_ns=None, stack=capture.stack(main))
    cache = {"live_bytes": 50 * GIB, "reserved_bytes": 72 * GIB, "largest_gap_bytes": 3 * GIB}
    request = {"kind": 5, "pool": "torch", "requested_bytes": 8 * GIB, "free_bytes": 5 * GIB}
    where = {"time_ns": 9 * SECOND, "stack": activations, "scope": 2, "mark": OOM_A}
    capture.add("oom", id=1, **request, **cache, **where)
    capture.add("oom_block", space=1, bytes=30 * GIB, allocated_ns=6 * SECOND, stack=activations)
    stacks = {"stack": activations, "allocation_stack": weights, "free_stack": nccl}
    capture.add("error", id=1, count=2, call="cuMemFree", address=0x7F00, **stacks)
    capture.add("kernel", id=1, name="_Z4gemmIfEvPT_", launches=1234, grid_x=8, block_x=256)
    capture.add("reset_site", id=1)
    capture.add("footprint_point", high_bytes=75 * GIB, last_bytes=75 * GIB)
    capture.add("transfer", direction=0, copies=2, bytes=3 * GIB)
    capture.add("probe", allocations_total=2, kernels_total=1234, vram_total_bytes=80 * GIB)
    owners = {"live heap": 5 * MIB, "code and files": 3 * MIB}
    capture.resident(MS, owners, [("live heap", capture.stack(main), 5 * MIB)], charge_bytes=GIB)
    capture.add("account_object", key=7, owner=OWNERS.index("code and files"), common_bytes=3 * MIB)
    capture.add(
        "host_limit", limit_bytes=16 * GIB, machine_bytes=64 * GIB, kills_path="/proc/vmstat"
    )
    capture.add("oom_kill", time_ns=9 * SECOND)
    capture.add("note", text="A note for the reader.")
    return capture


def forked_job(directory):
    """A parent of 400 MiB, and two workers that each copied 300 of them: 1,000 MiB in all."""
    files = {"code and files": 10 * MIB}
    for pid in (100, 101, 102):
        capture = Capture(pid, is_fork=pid > 100, parent_pid=100 if pid > 100 else 1)
        owner, size = (
            ("live heap", 390 * MIB) if pid == 100 else ("copied since the fork", 300 * MIB)
        )
        inherited = {} if pid == 100 else {"inherited from the parent": 90 * MIB}
        stack = capture.line("<b>load")
        if pid == 100:
            capture.space("host").change(MS, stack, size)
        capture.resident(
            SECOND,
            {owner: size, **inherited, **files},
            [(owner, stack, size)],
            forked_bytes=90 * MIB,
            charge_bytes=GIB,
        )
        capture.add(
            "host_limit", limit_bytes=2 * GIB, machine_bytes=8 * GIB, kills_path="/proc/vmstat"
        )
        capture.write(directory)
    return directory


def tensor_run(pid=100, odd_name="head", listed_ns=4 * SECOND, listed_gib=0):
    """The training run with a record of each of the tensors' types. Its peak has six layers with a
    GiB of weights each, of which the fifth has most activations. `listed_gib` more are listed."""
    capture = training_run(pid)
    capture.add("oom_tensor", shape="[2, 1073741824]", dtype=6)
    for number, name in enumerate([*(f"layers.{n}.attn" for n in range(6)), odd_name], 1):
        capture.add("layer", id=number, name=name)
    capture.add("tensor_site", space=1, site=0, category=1)
    capture.add("tensor_table", space=1, mark=PEAK, time_ns=listed_ns, censuses=1)
    one_gib = {"shape": "[16384, 16384]", "dtype": 6}
    for layer in range(1, 7):
        count = 20 + listed_gib if layer == 5 else 2
        capture.add("tensor", layer=layer, **one_gib, category=1, bytes=GIB, blocks=1)
        capture.add("tensor", site=1, layer=layer, **one_gib, bytes=count * GIB, blocks=count)
    capture.add("tensor", layer=7, **one_gib, category=1, bytes=14 * GIB, blocks=14)
    for size in range(1, 5):
        shape = f"[{size}, 8, 67108864]"
        capture.add("tensor", site=1, layer=7, shape=shape, dtype=15, bytes=size * GIB, blocks=1)
    capture.add("search", time_ns=9 * SECOND)
    for kind, path, site, gib in ((1, f"{odd_name}[*]", 1, 30), (5, "(unexplained)", 0, 20)):
        capture.add("holder", kind=kind, path=path, type="list", place="main", stem_bytes=len(path))
        capture.add("holder_site", space=1, site=site, bytes=gib * GIB, blocks=gib)
    return capture
