"""Holds the table of hooks against NVIDIA's headers."""

import re
from functools import cache
from pathlib import Path

from support.harness import ROOT, cuda_headers, execute

# Entry points about memory, launches or contexts.
CONCERNS = re.compile(
    r"Mem|Array|Alloc|Free|Ipc|Multicast|Launch|Ctx|Capture|Synchronize|Query|Load|Unload"
    r"|Instantiate|ExecUpdate|Checkpoint"
)

# Why the others need no hook, as patterns of whole names without "cu".
REASONS = {
    "it only reads": (
        r"\w*Get(?!MappedMipmapped)\w*|DeviceTotalMem|\w*IsLoaded|StreamIsCapturing|Occupancy\w*"
        r"|LogsDumpToMemory"
    ),
    "it changes a setting, not who holds what": (
        r"Ctx(Set(CacheConfig|Flags|SharedMemConfig)|ResetPersistingL2Cache|WaitEvent)"
        r"|Ctx(En|Dis)ablePeerAccess|DevicePrimaryCtxSetFlags|FuncSetSharedMemConfig"
        r"|DeviceSetGraphMemAttribute|MemPoolSet(Access|Attribute)|MemSetAccess"
        r"|(Tex|Surf)RefSet\w*Array|ThreadExchangeStreamCaptureMode"
    ),
    "the current pool is asked for at each allocation": r"DeviceSetMemPool|MemSetMemPool",
    "polls show what it gives back": r"MemPoolTrimTo|DeviceGraphMemTrim",
    "addresses alone cost nothing": r"MemAddress(Reserve|Free)",
    "managed memory is counted wherever it lies": (
        r"MemAdvise|MemPrefetch\w*|MemDiscard\w*|StreamAttachMemAsync"
    ),
    "the memory stays with the exporter, and imported pointers are hooked": (
        r"MemPoolExport\w*|MemPoolImportFromShareableHandle|IpcOpenEventHandle"
    ),
    "it is a view of memory that is counted already": (
        r"\w*GetMappedMipmappedArray|Multicast(Create|AddDevice|Bind\w*|Unbind)"
    ),
    "graphs are read when they are instantiated": (
        r"GraphAdd\w*Node|Graph(Exec)?\w*NodeSetParams|StreamUpdateCaptureDependencies"
    ),
    "it runs no kernel and moves no block": (
        r"LaunchHostFunc|StreamBatchMemOp|MemBatchDecompressAsync"
    ),
    "a green context's memory is its primary context's": r"GreenCtx\w*|CtxFromGreenCtx",
    "the program does not run between a checkpoint and its restore": r"CheckpointProcess\w*",
}

# ABIs below this version that have a successor take 32-bit addresses or date from their time.
FIRST_WIDE_VERSION = 3020

SAME_ABI = """
#include <cudaTypedefs.h>
#include <stdint.h>
template <class R, class... A, class... B> constexpr bool same(R (*)(A...), int (*)(B...))
{
    if constexpr (sizeof...(A) != sizeof...(B))
        return false;
    else
        return ((sizeof(A) == sizeof(B)) && ...);
}
"""


@cache
def headers():
    folder = cuda_headers()
    return Path("/usr/include" if folder == "." else folder)


@cache
def entry_points():
    """(base name, version, is a per-thread twin) -> the name of its typedef."""
    text = (headers() / "cudaTypedefs.h").read_text()
    found = re.findall(r"\*\s*(PFN_(cu[A-Za-z0-9]+)_v(\d+)(_pt..)?)\)", text)
    return {(base, int(version), bool(twin)): name for name, base, version, twin in found}


@cache
def hooks():
    """The same keys -> the hook's parameters, from the preprocessed table."""
    sources = sorted((ROOT / "preload" / "cuda" / "hooks").glob("*.c"))
    flags = ["-E", "-P", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{headers()}"]
    text = execute("gcc", *flags, *sources).stdout
    parameters = dict(re.findall(r"static int (\w+)_export ?(\(.*?\)) ?\{", text))
    rows = re.findall(
        r'hook (\w+) = \{[^}]*\.base = ?"(\w+)", \.version = (\d+), \.is_per_thread = (\w+)', text
    )
    return {
        (base, int(version), twin in ("1", "true")): parameters[name]
        for name, base, version, twin in rows
    }


def has_reason(base):
    return any(re.fullmatch(f"cu(?:{pattern})", base) for pattern in REASONS.values())


def test_every_entry_point_is_hooked_or_has_a_reason():
    assert len(entry_points()) > 400
    hooked = {base for base, _, _ in hooks()}
    missing = [
        name
        for (base, version, twin), name in entry_points().items()
        if (base, version, twin) not in hooks()
        and (
            version >= FIRST_WIDE_VERSION or (base, FIRST_WIDE_VERSION, False) not in hooks()
            if base in hooked
            else CONCERNS.search(base) and not has_reason(base)
        )
    ]
    assert missing == []


def test_every_hook_has_the_parameters_of_its_abi(tmp_path):
    newest = max(version for _, version, _ in entry_points())
    known = {key: parameters for key, parameters in hooks().items() if key[1] <= newest}
    assert len(known) > 150
    # Newer headers drop some old typedefs, but then the runtimes' look-ups name those ABIs.
    asked = {
        (name, int(version), flags == "2")
        for path in (ROOT / "tests" / "cudart-lookups").glob("*.tsv")
        for name, version, flags in (line.split("\t") for line in path.read_text().splitlines())
    }
    assert [key for key in known if key not in entry_points() and key not in asked] == []
    source = tmp_path / "abi.cpp"
    source.write_text(
        SAME_ABI
        + "".join(
            f'static_assert(same(({name})0, (int (*){known[key]})0), "{name}");\n'
            for key, name in entry_points().items()
            if key in known
        )
    )
    flags = ["-std=c++17", "-fsyntax-only", "-D__CUDA_API_VERSION_INTERNAL", f"-I{headers()}"]
    result = execute("g++", *flags, source)
    assert result.returncode == 0, result.stderr
