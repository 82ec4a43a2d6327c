"""What the tests of stacks share: interpreters, plugins, and ways to read a site."""

import json
import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from support.harness import CACHE, ROOT, TESTS, execute, program

WORKLOADS = ROOT / "tests" / "workloads"
PYTHON_VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
FREE_THREADED_VERSIONS = ["3.13t", "3.14t", "3.15t"]
DESCRIBE_PYTHON = """
import json, os, sys, sysconfig
value = sysconfig.get_config_var
print(json.dumps({
    "executable": sys.executable,
    "include": sysconfig.get_path("include"),
    "library": os.path.join(value("LIBDIR"), "libpython%s.so.1.0" % value("LDVERSION")),
    "is_shared": "libpython" in open("/proc/self/maps").read(),
}))
"""


@dataclass(frozen=True)
class Python:
    executable: str
    include: str
    library: str
    is_shared: bool


@cache
def pythons(version):
    """Every working interpreter of a version: fetched, pyenv's, and on the path."""
    name = f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    candidates = [
        CACHE / "pythons" / version / "bin" / name,
        *sorted(pyenv.glob(f"versions/3.*[0-9t]/bin/{name}")),
        shutil.which(name, path=os.defpath),
    ]
    results = (execute(c, "-c", DESCRIBE_PYTHON) for c in candidates if c and os.path.exists(c))
    return [Python(**json.loads(result.stdout)) for result in results if result.returncode == 0]


def python(version, wanted="interpreter", fits=lambda _: True):
    for candidate in filter(fits, pythons(version)):
        return candidate
    return pytest.skip(f"no {wanted} of CPython {version}: run scripts/fetch-pythons")


def plugin(name, frame_bytes):
    flags = "-O2", f"-DNAME={name}", f"-DFRAME_BYTES={frame_bytes}"
    return program(TESTS / "preload/stack/programs/plugin.c", *flags, name=f"{name}.so")


def site_of(space, size, blocks=1):
    """The one site that made `blocks` allocations of `size` bytes, and no others."""
    (site,) = (
        site
        for site in space["sites"]
        if (site["allocations"], site["total_bytes"]) == (blocks, size * blocks)
        and site["live_bytes"] == size * blocks
    )
    return site


def functions(site):
    """Leaf first, without parameters."""
    return [(frame["function"] or "?").split("(")[0] for frame in site["stack"]]
