"""The wheel, the tarball, `make install` and an install from git, used outside the checkout."""

import functools
import json
import os
import shutil
import sys
import tarfile

import pytest
from sim.simulator import SIM
from support import harness
from support.harness import BUILD, ROOT, TESTS, find_space, make_once, total

pytestmark = pytest.mark.timeout(1800)
succeed = functools.partial(harness.succeed, timeout=1500)

APP = r"""#include <gpumemtrace.h>
#include <stdio.h>
int main(void) { printf("profiled: %d\n", gpumemtrace_active()); }
"""
MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # The same two for Open MPI 5.
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_if_include": "lo",
}


def documented_lines(word):
    """The lines of code in the manual that have a word, but for those meant for a checkout."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    blocks = (block for page in pages for block in page.read_text().split("```")[1::2])
    lines = {line for block in blocks for line in block.splitlines()}
    return sorted(line for line in lines if word in line and "build/" not in line)


def check_the_manual(prefix, folder):
    """Its lines for the preload and the header work as typed, with only `bin` on the path."""
    (folder / "app.c").write_text(APP)
    (folder / "home").mkdir()
    env = {"PATH": f"{prefix}/bin:{os.defpath}", "PKG_CONFIG_PATH": None, "HOME": folder / "home"}

    def type_in(script):
        return succeed("sh", "-ec", script, env={**env, **MPI}, cwd=folder).stdout

    (compile_line,) = documented_lines("pkg-config")
    type_in("\n".join([*documented_lines("PKG_CONFIG_PATH"), compile_line]))
    assert type_in("./app") == "profiled: 0\n"
    preloading = documented_lines("LD_PRELOAD=")
    assert preloading
    for line in preloading:
        assert "profiled: 1\n" in type_in(line), line


def check_profiles(prefix, folder):
    """Both ways of starting give a report with names, through the prefix's own files.

    The check of the machine finds its built-in program there too.
    """
    command, binary = prefix / "bin/gpumemtrace", folder / "family"
    succeed(
        "cc", "-g", "-w", "-fno-builtin", TESTS / "preload/host/programs/family.c", "-o", binary
    )
    library = succeed(command, "--lib-path").stdout.strip()
    assert library == str(prefix / "lib/libgpumemtrace.so")
    assert "family.c:" in succeed(binary, env={"LD_PRELOAD": library}, cwd=folder).stderr

    assert "family.c:" in succeed(command, "run", "-o", "out", binary, cwd=folder).stderr
    report = json.loads(succeed(command, "report", "--format", "json", folder / "out").stdout)
    assert total(find_space(report["processes"][0], "host"), "by_malloc", "live_bytes") == 1001

    simulated = {"LD_LIBRARY_PATH": SIM, "GPUSIM_PROFILE": "realistic"}
    verified = succeed(command, "doctor", "--verify", env=simulated, cwd=folder)
    assert verified.stdout.endswith(" ok, 0 unknown, 0 mismatched\n")
    check_the_manual(prefix, folder)


def check_python(command, python, folder, env=None):
    script = """
import gpumemtrace
with gpumemtrace.scope("s") as s:
    block = bytearray(50_000_000)
print(s.usage("host").peak_increase_bytes // 1_000_000)
"""
    assert succeed(command, "run", python, "-c", script, cwd=folder, env=env).stdout == "50\n"


def check_pip_install(requirement, folder):
    prefix = folder / "venv"
    succeed(sys.executable, "-m", "venv", prefix)
    succeed(prefix / "bin/pip", "install", requirement, cwd=folder, env={"BUILD": None})
    check_profiles(prefix, folder)
    check_python(prefix / "bin/gpumemtrace", prefix / "bin/python", folder)


def test_wheel(tmp_path):
    build = {"BUILD": tmp_path / "build"}
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT, env=build)
    (wheel,) = tmp_path.glob("*-py3-none-manylinux_2_28_x86_64.whl")
    check_pip_install(wheel, tmp_path)


def test_install_from_git(tmp_path):
    repository = tmp_path / "repository.git"
    succeed("git", "init", "--bare", repository)
    git = "git", f"--git-dir={repository}", f"--work-tree={ROOT}"
    succeed(*git, "add", "--all", cwd=ROOT)
    succeed(
        *git, "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "All"
    )
    check_pip_install(f"git+file://{repository}", tmp_path)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    dist, folder = BUILD / "tested-dist", tmp_path_factory.mktemp("dist")

    def make():
        for old in dist.glob("*.tar.gz"):
            old.unlink()
        succeed(
            "make", "-C", ROOT, "-j2", "dist", f"DIST={dist}", f"BUILD={BUILD.relative_to(ROOT)}"
        )

    make_once(dist, make)
    (archive,) = dist.glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        (top,) = {name.split("/")[0] for name in contents.getnames()}
    succeed("tar", "-xzf", archive, cwd=folder)
    return (folder / top).rename(folder / "moved")


def test_tarball(unpacked, tmp_path):
    check_profiles(unpacked, tmp_path)
    env = {"PYTHONPATH": unpacked / "lib/python"}
    check_python(unpacked / "bin/gpumemtrace", sys.executable, tmp_path, env)


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_the_command_needs_no_library(unpacked, tmp_path):
    shutil.copy(unpacked / "bin/gpumemtrace", tmp_path)
    assert succeed("chroot", tmp_path, "/gpumemtrace", "--version").stdout.startswith("gpumemtrace")


def test_make_install(tmp_path):
    variables = "PREFIX=/opt/profiler", f"DESTDIR={tmp_path}", f"BUILD={BUILD.relative_to(ROOT)}"
    succeed("make", "-C", ROOT, "install", *variables)
    prefix = tmp_path / "opt/profiler"
    check_profiles(prefix, tmp_path)

    succeed("make", "-C", ROOT, "uninstall", *variables)
    assert [path for path in prefix.rglob("*") if path.is_file()] == []
