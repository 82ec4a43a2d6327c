"""Process trees, jobs and their names, and `gpumemtrace run`."""

import os
import re
import signal
import socket
import sys
import time
from pathlib import Path

import pytest
from support.harness import COMMAND, LIBRARY, execute, gpumemtrace, preloaded, read_report
from support.life import (
    eventually,
    held,
    life_program,
    reports_in,
    require_namespaces,
    root_of,
    started,
    unharmed,
)

DEFAULTS = {"LD_PRELOAD": LIBRARY}


def only_directory(folder):
    (directory,) = folder.glob("gpumemtrace.*")
    return directory


def test_descendants_are_silent_and_the_root_reports_on_all(profile, tmp_path):
    script = 'echo "[$("$0" 2>&1)]"; "$0" | (cat; "$0"); exit 7'
    run = unharmed(profile, tmp_path, "bash", "-c", script, life_program("holds.c"))
    assert (run.status, run.stdout) == (7, "[]\n")
    assert run.stderr.count("recording to") == 1
    assert [held(p) for p in run.report["processes"] if "holds" in p["command"][0]] == [111] * 3
    assert (run.directory / "report.txt").read_text().split("\nHost: ")[0] in run.stderr


def test_the_default_directory_is_named_after_program_and_pid(tmp_path):
    result = execute(life_program("holds.c"), env=DEFAULTS, cwd=tmp_path)
    directory = only_directory(tmp_path)
    assert directory.name == f"gpumemtrace.holds.{root_of(read_report(directory))['pid']}"
    assert result.stderr.splitlines()[0] == f"gpumemtrace: recording to {directory}"


def test_output_takes_pid_host_and_time_from_the_root(tmp_path):
    day = execute("date", "-u", "+%Y%m%d").stdout.strip()
    result = execute("sh", "-c", "/bin/true; echo $$", env=preloaded("%p,%h,%t"), cwd=tmp_path)
    days = f"({day}|{execute('date', '-u', '+%Y%m%d').stdout.strip()})"
    (directory,) = tmp_path.iterdir()
    assert re.fullmatch(
        rf"{int(result.stdout)},{socket.gethostname()},{days}-\d{{6}}", directory.name
    )


def test_any_bytes_in_the_directory_and_run_id_reach_descendants_and_stay_text(tmp_path):
    directory = tmp_path / os.fsdecode(b"a b:'c\n\x1b[31m\xff")
    env = preloaded(directory, report="stderr", run_id="1:2/\x1b")
    result = execute("sh", "-c", '"$0"; true', life_program("holds.c"), env=env, cwd=tmp_path)
    assert len(reports_in(result.stderr)) == 1 and "\x1b" not in result.stderr
    report = read_report(directory)
    assert (report["run_id"], held(report["processes"][-1])) == ("1:2/\x1b", 111)


def test_bad_variables_get_one_warning_each_from_the_root(profile):
    command = ["sh", "-c", '"$0"; exec "$0"', life_program("holds.c")]
    run = profile(*command, host="exactly", dept=3)
    value, name = sorted(run.stderr.splitlines(), reverse=True)
    assert "HOST=exactly" in value and "exact, sampled, off" in value
    assert "GPUMEMTRACE_DEPT" in name and "DEPTH" in name
    assert held(root_of(run.report)) == 111


@pytest.mark.parametrize(
    ("job", "rank", "run_id"),
    [
        ({"GPUMEMTRACE_RUN_ID": "mine", "SLURM_JOB_ID": 1, "SLURM_STEP_ID": 2}, "RANK", "mine"),
        ({"SLURM_JOB_ID": 81, "SLURM_STEP_ID": 2}, "SLURM_PROCID", "81.2"),
        ({"PMIX_NAMESPACE": "job@1", "SLURM_PROCID": 9}, "PMI_RANK", "job@1"),
    ],
)
def test_ranks_share_a_directory_and_only_rank_0_prints(tmp_path, job, rank, run_id):
    for number in (2, 1, 0):
        result = execute(
            life_program("holds.c"), env={**DEFAULTS, **job, rank: number}, cwd=tmp_path
        )
        assert len(reports_in(result.stderr)) == 1 if number == 0 else result.stderr == ""
    assert only_directory(tmp_path).name == f"gpumemtrace.holds.{run_id}"
    report = read_report(only_directory(tmp_path))
    assert report["run_id"] == run_id
    assert [process["rank"] for process in report["processes"]] == [2, 1, 0]


def test_rank_0_waits_for_another_rank_but_not_for_ever(tmp_path):
    def rank(number):
        return preloaded(tmp_path / "run", {"RANK": number}, run_id="job", report="stderr")

    with started(life_program("endings.c"), "wait", env=rank(1)) as other:
        other.stdout.readline()
        command, began = life_program("holds.c"), time.monotonic()
        result = execute(command, env=rank(0))
        assert time.monotonic() - began >= 2
    assert len(reports_in(result.stderr)) == 1 and "running" in result.stderr


@pytest.mark.parametrize("start", ["preload the ranks", "run each rank", "run mpirun"])
def test_four_ranks_under_mpirun(tmp_path, start):
    is_version_4 = "(Open MPI) 4." in execute("mpirun", "--version").stdout
    interfaces = "oob_tcp_if_include" if is_version_4 else "if_include"
    local = ["--mca", interfaces, "lo", "--host", "localhost:4"]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", *local, "-n", 4]
    launcher = {
        "preload the ranks": [*mpirun, "-x", f"LD_PRELOAD={LIBRARY}"],
        "run each rank": [*mpirun, COMMAND, "run"],
        "run mpirun": [COMMAND, "run", *mpirun],
    }[start]
    result = execute(*launcher, life_program("holds.c"), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("recording to") == len(reports_in(result.stderr)) == 1
    processes = read_report(only_directory(tmp_path))["processes"]
    ranks = [(p["rank"], held(p)) for p in processes if p["command"][0].endswith("holds")]
    assert sorted(ranks) == [(rank, 111) for rank in range(4)]


def as_pid_1(*command, **options):
    require_namespaces()
    return execute(
        "unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", *command, **options
    )


def test_restarts_as_pid_1_overwrite_nothing(tmp_path):
    ids = []
    for status in (3, 4):
        result = as_pid_1(
            "env", f"LD_PRELOAD={LIBRARY}", "sh", "-c", f"exit {status}", cwd=tmp_path
        )
        assert f"(pid 1) exited with status {status}" in "".join(reports_in(result.stderr))
        ids.append(read_report(tmp_path / "gpumemtrace.sh.1")["run_id"])
    assert "2 runs" in gpumemtrace("report", tmp_path / "gpumemtrace.sh.1").stderr
    reports = [read_report(tmp_path / "gpumemtrace.sh.1", "--run", run_id) for run_id in ids]
    assert [root_of(report)["exit_status"] for report in reports] == [3, 4]


def test_run_passes_options_streams_and_status(tmp_path):
    options = ["-o", "out", "--depth=3", "--run-id", "seven", "--"]
    result = gpumemtrace("run", *options, "sh", "-c", "cat; exit 7", input="text", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (7, "text")
    assert result.stderr.count("recording to") == len(reports_in(result.stderr)) == 1
    report = read_report(tmp_path / "out")
    assert report["run_id"] == "seven" and "DEPTH=3" in root_of(report)["settings"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "needs a command"),
        (["--host", "some", "true"], 2, "exact, sampled, off"),
        (["--colour", "true"], 2, "--colour is not an option"),
        (["-xy", "true"], 2, "-x is not an option"),
        (["--depth"], 2, "needs a value"),
        (["no-such-program"], 127, "No such file"),
        (["/dev/null"], 126, "Permission denied"),
    ],
)
def test_run_names_what_is_wrong(tmp_path, arguments, status, message):
    result = gpumemtrace("run", *arguments, cwd=tmp_path)
    assert result.returncode == status and message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_run_says_that_a_static_program_was_not_profiled(tmp_path):
    result = gpumemtrace("run", life_program("endings.c", "-static"), cwd=tmp_path)
    assert result.returncode == 3 and "was not profiled" in result.stderr


@pytest.mark.parametrize("ending", ["exit 7", "sleep 0.5; kill -KILL $$"])
def test_run_follows_a_root_whose_directory_was_removed(tmp_path, ending):
    command = "run", "-o", "out", "sh", "-c", f"mv out gone; {ending}"
    result = gpumemtrace(*command, env={"TMPDIR": tmp_path}, cwd=tmp_path)
    assert "not profiled" not in result.stderr and len(reports_in(result.stderr)) == 1
    root = root_of(read_report(only_directory(tmp_path)))
    assert result.returncode == (root["exit_status"] or 128 + root["signal"])


def test_run_leaves_signal_state_and_descriptors_as_it_found_them(tmp_path):
    script = "trap '' CHLD HUP; exec 7</dev/null; exec \"$@\""
    for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        bare, under = (
            execute("bash", "-c", script, "-", *launcher, *command, cwd=tmp_path)
            for launcher in ([], [COMMAND, "run"])
        )
        assert (under.returncode, under.stdout) == (0, bare.stdout)


@pytest.mark.parametrize(
    ("target", "number"),
    [("run", signal.SIGTERM), ("run", signal.SIGUSR1), ("command", signal.SIGKILL)],
)
def test_run_forwards_signals_and_reports_on_a_killed_command(tmp_path, target, number):
    with started(COMMAND, "run", "-o", tmp_path / "run", life_program("endings.c"), "wait") as run:
        run.stdout.readline()
        root = root_of(read_report(tmp_path / "run"))["pid"]
        os.kill(run.pid if target == "run" else root, number)
        assert run.wait() == 128 + number
        (headline,) = reports_in(run.stderr.read())
    assert number.name in headline
    assert root_of(read_report(tmp_path / "run"))["signal"] == number


def test_ctrl_c_at_a_terminal_reaches_the_command_once(tmp_path):
    count = (
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print(flush=True);"
        "print(signal.sigwait([2]), signal.sigtimedwait([2], 0.5))"
    )
    keyboard, terminal = os.openpty()
    login = ["setsid", "sh", "-c", f'exec "$@" <>{os.ttyname(terminal)}', "-"]
    with started(*login, COMMAND, "run", sys.executable, "-c", count, cwd=tmp_path) as run:
        run.stdout.readline()
        os.write(keyboard, b"\x03")
        assert run.stdout.read() == "2 None\n"
        assert run.wait() == 0
    os.close(keyboard)
    os.close(terminal)


def test_the_command_does_not_outlive_a_killed_run(tmp_path):
    with started(COMMAND, "run", "-o", tmp_path / "run", life_program("endings.c"), "wait") as run:
        run.stdout.readline()
        run.kill()
        eventually(lambda: root_of(read_report(tmp_path / "run"))["ended"] == "killed")


def test_run_lets_a_reader_see_the_end_of_stdout(tmp_path):
    with started(COMMAND, "run", "-o", tmp_path / "run", life_program("closes_pipes.c")) as run:
        assert run.stdout.read() == ""
        run.stdin.close()
        assert run.wait() == 0 and len(reports_in(run.stderr.read())) == 1


def test_run_reaps_orphans_as_an_entry_point(tmp_path):
    script = (
        "orphan=$(sleep 0.1 >/dev/null & echo $!); while [ -e /proc/$orphan ]; do sleep 0.1; done"
    )
    result = as_pid_1(COMMAND, "run", "sh", "-c", f"{script}; exit $PPID", cwd=tmp_path)
    assert (result.returncode, len(reports_in(result.stderr))) == (1, 1)


def test_run_works_from_a_folder_with_a_space(tmp_path):
    (tmp_path / "my tools").mkdir()
    for file in (COMMAND, LIBRARY):
        copy = Path(tmp_path / "my tools" / file.name)
        copy.write_bytes(file.read_bytes())
        copy.chmod(0o755)
    execute(tmp_path / "my tools" / COMMAND.name, "run", life_program("holds.c"), cwd=tmp_path)
    assert held(root_of(read_report(only_directory(tmp_path)))) == 111
