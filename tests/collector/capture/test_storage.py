"""Where captures go when the disk, the directory or the user is not what it should be; privacy."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

import pytest
from support.harness import COMMAND, LIBRARY, execute, preloaded, program, read_report
from support.life import (
    LONG_CHURN,
    after,
    churned,
    eventually,
    held,
    life_program,
    reports_in,
    require_namespaces,
    root_of,
    started,
)

PROGRAMS = Path(__file__).parent / "programs"
NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")


def warnings_in(stderr):
    return [line for line in stderr.splitlines() if line.startswith("gpumemtrace: cannot")]


def after_mounting(options, *command, **rest):
    require_namespaces()
    mount = f"mkdir -p disk && mount -t tmpfs -o {options} none disk"
    return after(mount, *command, launcher=("unshare", "--map-root-user", "--mount"), **rest)


@pytest.fixture
def public():
    """A folder like /tmp, with copies of the profiler and of a program that every user can run."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o1777)
        for file in (LIBRARY, COMMAND, program(PROGRAMS / "drops_root.c")):
            os.chmod(shutil.copy(file, folder), 0o755)
        yield Path(folder)


def test_a_relative_directory_stays_where_it_began(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    command = ["sh", "-c", 'cd elsewhere; "$0" /; true', life_program("holds.c")]
    result = execute(*command, env=preloaded("out/run", report="stderr"), cwd=tmp_path)
    assert len(reports_in(result.stderr)) == 1
    assert held(read_report(tmp_path / "out" / "run")["processes"][-1]) == 111
    assert list((tmp_path / "elsewhere").iterdir()) == []


@pytest.mark.parametrize("size", ["4k", "64k"])
def test_a_full_disk_gives_one_warning(tmp_path, size):
    env = preloaded("disk/run", events="all")
    result = after_mounting(f"size={size}", life_program("descriptors.c"), env=env, cwd=tmp_path)
    assert result.returncode == 0
    (warning,) = result.stderr.splitlines()
    assert "no space left on device" in warning


@pytest.mark.parametrize("blocks", [0, 16])
def test_a_file_size_limit_gives_one_warning_and_no_signal(tmp_path, blocks):
    env = preloaded("run", events="all", report="stderr")
    result = after(f"ulimit -f {blocks}", life_program("holds.c"), env=env, cwd=tmp_path)
    assert result.returncode == 0
    assert len(warnings_in(result.stderr)) == 1
    assert f"still held 111 B, {LONG_CHURN + 1} allocations" in result.stderr
    if blocks:
        (process,) = read_report(tmp_path / "run")["processes"]
        assert (process["complete"], process["exit_status"]) == (False, 0)


def check_fallback(result, temporary):
    (directory,) = temporary.iterdir()
    (warning,) = warnings_in(result.stderr)
    assert result.returncode == 0 and warning.endswith(f"using {directory}")
    assert len(reports_in(result.stderr)) == 1
    assert held(read_report(directory)["processes"][0]) == 111


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "temporary").mkdir()
    return tmp_path / "temporary"


def test_a_read_only_directory_falls_back_to_tmpdir(tmp_path, temporary):
    env = preloaded("disk/run", {"TMPDIR": temporary}, report="stderr")
    check_fallback(after_mounting("ro", life_program("holds.c"), env=env, cwd=tmp_path), temporary)


@pytest.mark.parametrize(
    "output", ["/dev/null/run", "x" * 300, "/long" * 900], ids=["file", "name", "path"]
)
def test_an_impossible_directory_falls_back_to_tmpdir(tmp_path, temporary, output):
    if output.startswith("/long"):
        output = (str(tmp_path) + output)[:4090]
    env = preloaded(output, {"TMPDIR": temporary}, report="stderr")
    check_fallback(execute(life_program("holds.c"), env=env, cwd=tmp_path), temporary)


def test_with_nowhere_to_write_the_root_prints_totals(tmp_path):
    env = preloaded("/dev/null/run", {"TMPDIR": "/dev/null"}, report="stderr")
    result = execute(life_program("holds.c"), env=env, cwd=tmp_path)
    assert result.returncode == 0 and len(warnings_in(result.stderr)) == 1
    assert "nothing will be saved" in result.stderr and "still held 111 B" in result.stderr


def test_a_run_whose_directory_is_removed_goes_on_in_tmpdir(tmp_path, temporary):
    env = preloaded(tmp_path / "run", {"TMPDIR": temporary}, report="stderr")
    with started(life_program("endings.c"), "wait", env=env) as process:
        process.stdout.readline()
        (tmp_path / "run").rename(tmp_path / "gone")
        _, stderr = process.communicate()
    (refuge,) = temporary.iterdir()
    assert process.returncode == 3 and len(warnings_in(stderr)) == len(reports_in(stderr)) == 1
    assert held(read_report(refuge)["processes"][0]) == 111


def run_public(public, way, *launcher):
    env = {"TMPDIR": public, "GPUMEMTRACE_OUTPUT": public / "run", "GPUMEMTRACE_EVENTS": "all"}
    env["LD_PRELOAD"] = public / LIBRARY.name
    result = execute(*launcher, public / "drops_root", way, env=env, cwd=public)
    assert result.returncode == 0, result.stdout
    return result


@needs_root
@pytest.mark.parametrize("way", ["stay", "fork"])
def test_our_thread_gives_up_root_with_the_program_and_keeps_the_capture(public, way):
    result = run_public(public, way)
    ids = [word for line in result.stdout.splitlines() for word in line.split()[1:]]
    assert ids == [str(NOBODY)] * 2 * (4 + 4 + 1)
    assert "still held" in result.stderr and not warnings_in(result.stderr)
    process = root_of(read_report(public / "run"))
    assert (held(process), churned(process), process["complete"]) == (111, 4 * LONG_CHURN, True)


@needs_root
def test_an_entry_point_that_becomes_another_user_is_reported(public):
    result = run_public(public, "exec")
    (refuge,) = public.glob(f"gpumemtrace.*.user{NOBODY}")
    assert len(reports_in(result.stderr)) == 1 and f"using {refuge}" in result.stderr
    assert held(root_of(read_report(refuge))) == 111


@needs_root
def test_the_report_names_where_another_users_processes_went(public):
    result = run_public(public, "exec", "sh", "-c", '"$@"; true', "-")
    (refuge,) = public.glob(f"gpumemtrace.*.user{NOBODY}")
    assert f"gpumemtrace report {refuge}" in result.stderr


@needs_root
def test_chroot_does_not_cut_the_run_off(profile, temporary):
    run = profile(program(PROGRAMS / "drops_root.c"), "chroot", temporary, report="stderr")
    assert len(reports_in(run.stderr)) == 1 and list(temporary.iterdir()) == []
    assert run.space("host")["allocations"] == 4 * LONG_CHURN + 1


def test_a_run_is_its_owners_alone_and_holds_no_environment(tmp_path):
    env = preloaded("run", {"TOKEN": "hunter2-secret", "RANK": 7}, report="stderr")
    assert after("umask 0", life_program("holds.c"), env=env, cwd=tmp_path).returncode == 0
    files = list((tmp_path / "run").iterdir())
    assert stat.S_IMODE((tmp_path / "run").stat().st_mode) == 0o700
    assert {file.suffix for file in files} >= {".gmt", ".txt"}
    for file in files:
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert b"hunter2" not in file.read_bytes()
    assert read_report(tmp_path / "run")["processes"][0]["rank"] == 7


def test_links_in_the_run_directory_are_not_followed(tmp_path):
    (tmp_path / "victim").write_text("intact")
    names = "$(uname -n).$$.0.gmt $(uname -n).$$.1.gmt.tmp report.txt names.tsv"
    plant = f'mkdir run && for name in {names}; do ln -s ../victim "run/$name"; done'
    env = preloaded("run", report="stderr", events="all")
    result = after(plant, life_program("descriptors.c"), env=env, cwd=tmp_path)
    assert (result.returncode, len(reports_in(result.stderr))) == (0, 1)
    assert (tmp_path / "victim").read_text() == "intact"


def test_a_link_put_in_a_live_captures_place_is_not_followed(tmp_path, temporary):
    (tmp_path / "victim").write_text("intact")
    env = preloaded(tmp_path / "run", {"TMPDIR": temporary})
    with started(life_program("endings.c"), "wait", env=env) as process:
        (capture,) = eventually(lambda: list((tmp_path / "run").glob("*.gmt")))
        process.stdout.readline()
        (tmp_path / "link").symlink_to(tmp_path / "victim")
        (tmp_path / "link").replace(capture)
        process.communicate()
    assert (process.returncode, (tmp_path / "victim").read_text()) == (3, "intact")


def test_a_link_under_the_default_name_is_not_followed(tmp_path, temporary):
    (tmp_path / "victim").mkdir()
    plant = 'for folder in . temporary; do ln -s "$PWD/victim" $folder/gpumemtrace.holds.$$; done'
    env = {"LD_PRELOAD": LIBRARY, "TMPDIR": temporary}
    result = after(plant, life_program("holds.c"), env=env, cwd=tmp_path)
    assert "symbolic link" in result.stderr and len(reports_in(result.stderr)) == 1
    assert list((tmp_path / "victim").iterdir()) == []
