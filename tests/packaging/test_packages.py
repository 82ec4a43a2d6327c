"""The wheel, the tarball, `make install` and an install from git, used outside the checkout."""

import json
import os
import shutil
import sys
import tarfile

import pytest
from sim.simulator import SIM
from support.harness import BUILD, ROOT, TESTS, execute, find_space, total

pytestmark = pytest.mark.timeout(1800)


def succeed(*command, **options):
    result = execute(*command, timeout=1500, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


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


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_install_from_git(tmp_path):
    check_pip_install(f"git+file://{ROOT}", tmp_path)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed("make", "-C", ROOT, "-j2", "dist", f"DIST={folder}", f"BUILD={folder}/build")
    (archive,) = folder.glob("*.tar.gz")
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

    env = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = succeed("pkg-config", "--cflags", "--libs", "gpumemtrace", env=env).stdout.split()
    source = "#include <gpumemtrace.h>\nint main(void) { return gpumemtrace_active(); }"
    succeed("cc", "-x", "c", "-", *flags, "-o", tmp_path / "client", input=source)
    succeed(tmp_path / "client")

    succeed("make", "-C", ROOT, "uninstall", *variables)
    assert [path for path in prefix.rglob("*") if path.is_file()] == []
