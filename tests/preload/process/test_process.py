"""Forks, execs, descriptors, signals and every way of ending."""

import os
import signal
import sys

import pytest
from support.harness import COMMAND, LIBRARY, execute, find_space, preloaded, read_report
from support.life import (
    LONG_CHURN,
    SPIKE,
    churned,
    eventually,
    held,
    life_program,
    reports_in,
    require_namespaces,
    root_of,
    started,
    unharmed,
)
from support.stacks import python


@pytest.fixture
def same(profile, tmp_path):
    def run(source, *arguments):
        return unharmed(profile, tmp_path, life_program(source), *arguments)

    return run


@pytest.mark.parametrize("way", ["fork", "bare"])
def test_forks_while_other_threads_allocate(same, way):
    root, *children = same("fork_storm.c", way).report["processes"]
    assert held(root) == 7000
    assert [(c["exit_status"], held(c), churned(c), c["parent_pid"]) for c in children] == [
        (i, 100 + i, LONG_CHURN, root["pid"]) for i in range(12)
    ]


@pytest.mark.parametrize("way", ["vfork", "posix_spawn", "system"])
def test_a_child_gets_its_own_capture(same, way):
    root, *_, child = same("children.c", way).report["processes"]
    assert (held(root), root["ended"], root["exit_status"]) == (111, "exit", 5)
    assert (held(child), child["parent_pid"], child["root"]) == (222, root["pid"], False)


@pytest.mark.parametrize(
    "way", ["execv", "execvp", "execl", "execlp", "execle", "fexecve", "SYS_execve"]
)
def test_the_root_survives_a_failed_exec_and_stays_root_after_a_good_one(same, way):
    first, second = same("children.c", way).report["processes"]
    assert (held(first), first["ended"], first["complete"]) == (111, "exec", True)
    assert (held(second), second["exit_status"], second["root"]) == (222, 5, True)
    assert first["pid"] == second["pid"]


@pytest.mark.parametrize(
    "way", ["return", "_exit", "quick_exit", "SYS_exit", "SYS_exit_group", "pthread_exit", "daemon"]
)
def test_every_exit_is_reported(same, way):
    run = same("endings.c", way)
    root = root_of(run.report)
    assert (root["ended"], root["exit_status"], held(root)) == ("exit", run.status, 111)


@pytest.mark.parametrize(
    "way",
    [
        "abort",
        "handled abort",
        "assert",
        "raise",
        "from a handler",
        "kill",
        "killpg",
        "sigqueue",
        "SYS_tgkill",
    ],
)
def test_a_signal_to_itself_is_reported_and_kills(same, way):
    run = same("endings.c", way)
    assert run.status < 0
    assert (run.process["ended"], run.process["signal"]) == ("killed", -run.status)
    assert held(run.process) == 111


def test_an_uncaught_exception_is_reported(same):
    assert same("uncaught.cpp").process["signal"] == signal.SIGABRT


def test_ctrl_c_in_python_is_reported(profile, tmp_path):
    script = (
        "import os, signal, time; signal.signal(2, signal.default_int_handler);"
        "os.kill(os.getpid(), 2); time.sleep(60)"
    )
    run = unharmed(profile, tmp_path, sys.executable, "-c", script)
    assert (run.status, run.process["signal"]) == (-signal.SIGINT, signal.SIGINT)


def host_peak(directory):
    spaces = read_report(directory)["processes"][0]["spaces"]
    return max((space["peak_bytes"] for space in spaces), default=0)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
def test_a_running_or_killed_process_shows_its_peak(tmp_path, number):
    directory = tmp_path / "run"
    way = "segfault" if number == signal.SIGSEGV else "wait"
    with started(life_program("endings.c"), way, env=preloaded(directory), cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        eventually(lambda: host_peak(directory) >= SPIKE)
        assert read_report(directory)["processes"][0]["ended"] == "running"
        if way == "wait":
            process.send_signal(number)
        process.stdin.close()
        assert process.wait() == -number
    (killed,) = read_report(directory)["processes"]
    assert (killed["ended"], killed["complete"]) == ("killed", False)
    assert SPIKE <= find_space(killed, "host")["peak_bytes"] < SPIKE + 100_000


def test_recording_resumes_if_an_expected_death_does_not_come(tmp_path):
    with started(life_program("survives.c"), env=preloaded(tmp_path / "run")) as process:
        process.stdout.readline()
        eventually(lambda: host_peak(tmp_path / "run") >= SPIKE)
        process.communicate()
    (survivor,) = read_report(tmp_path / "run")["processes"]
    assert (process.returncode, survivor["exit_status"], survivor["signal"]) == (3, 3, None)


@pytest.mark.parametrize("way", ["first open", "close all", "dup2", "close stderr", "limit"])
def test_descriptors_are_the_programs_alone(same, tmp_path, way):
    process = same("descriptors.c", way).process
    assert (tmp_path / "own").read_bytes() == b"mine"
    assert (held(process), churned(process)) == (111, 3 * LONG_CHURN)


def test_a_reader_sees_the_end_of_a_stderr_that_was_closed(tmp_path):
    variables = preloaded(tmp_path / "run", report="stderr")
    with started(life_program("closes_pipes.c"), env=variables) as process:
        assert process.stdout.read() == ""
        assert not reports_in(process.stderr.read())
        process.stdin.close()
        assert process.wait() == 0
    assert reports_in((tmp_path / "run" / "report.txt").read_text())


def test_a_stderr_that_nobody_reads_raises_no_signal(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    variables = preloaded(tmp_path / "run", report="stderr")
    words = [f"{name}={value}" for name, value in variables.items()]
    script = f'exec env "$@" 2>&{writing}'
    result = execute("bash", "-c", script, "-", *words, life_program("holds.c"), pass_fds=[writing])
    os.close(writing)
    assert result.returncode == 0
    assert reports_in((tmp_path / "run" / "report.txt").read_text())


def test_our_thread_takes_no_signal(same):
    assert held(same("sigwait.c").process) == 111


def test_a_storm_of_signals_loses_nothing(same):
    process = same("timer_storm.c").process
    assert (held(process), churned(process), process["complete"]) == (111, 400_000, True)


def test_a_handler_may_exit_from_inside_any_hook(profile):
    for signals in range(1, 100, 2):
        run = profile(life_program("timer_storm.c"), signals, status=signal.SIGALRM, timeout=60)
    assert run.process["exit_status"] == signal.SIGALRM


def test_exit_while_other_threads_and_destructors_allocate(same):
    for _ in range(3):
        process = same("busy_exit.c").process
        assert (process["exit_status"], held(process)) == (3, 111)


@pytest.mark.parametrize("way", ["segfault", "abort", "_exit"])
def test_a_thread_that_goes_wrong_during_the_report_does_not_change_the_status(same, way):
    if not os.path.exists("/proc/thread-self/children"):
        pytest.skip("this kernel does not list children")
    assert same("late_fault.c", way).status == 3


def test_wait_and_sigchld_see_only_its_own_children(same):
    assert same("own_children.c").stdout == "SIGCHLD\n" * 2


@pytest.mark.parametrize("way", ["unshare", "SYS_unshare", "setns", "pid"])
def test_calls_that_need_a_single_thread_succeed(same, way):
    require_namespaces()
    root = root_of(same("namespaces.c", way).report)
    assert (held(root), churned(root)) == (111, LONG_CHURN)


def test_it_is_profiled_where_threads_are_denied(same):
    root = root_of(same("no_threads_x86_64.c").report)
    assert (held(root), churned(root)) == (111, LONG_CHURN)


def test_running_out_of_memory_ourselves_leaves_the_program_alone(profile):
    run = profile(life_program("starved.c"), report="stderr")
    assert run.stdout == "done\n"
    assert run.stderr.count("out of memory; the program runs on") == 1
    assert not run.process["complete"]
    assert any("ran out of memory" in note for note in run.process["notes"])


def test_only_python_gets_a_corrected_count_of_threads(same):
    assert same("reads_stat.c").stdout == "1\n1\n"


FORK = """
import os, sys, threading, warnings
for _ in range(int(sys.argv[1])):
    threading.Thread(target=threading.Event().wait, daemon=True).start()
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    if os.fork() == 0:
        os._exit(0)
os.wait()
print(len(caught))
"""


@pytest.mark.parametrize(("threads", "warnings"), [(0, 0), (1, 1), (8, 1)])
@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14", "3.15", "3.14t"])
def test_python_warns_on_a_fork_as_it_would_alone(profile, tmp_path, version, threads, warnings):
    """The report still reaches the stderr that the program has given up."""
    run = unharmed(profile, tmp_path, python(version).executable, "-c", FORK, threads)
    assert run.stdout == f"{warnings}\n"


PREFORK = """
import os
os.setgid(65534); os.setuid(65534)
if os.fork() == 0:
    os._exit(0)
os.wait()
kept = bytearray(200 << 20)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_python_keeps_its_capture_when_it_gives_up_root_and_forks(profile, tmp_path):
    run = profile(python("3.12").executable, "-c", PREFORK, env={"TMPDIR": tmp_path})
    root = root_of(run.report)
    assert (root["exit_status"], root["complete"]) == (0, True)
    assert 200 << 20 < find_space(root, "host")["peak_bytes"] < 220 << 20


def test_without_the_command_the_root_prints_totals(profile, tmp_path):
    library = tmp_path / LIBRARY.name
    library.write_bytes(LIBRARY.read_bytes())
    run = profile(life_program("holds.c"), env={"LD_PRELOAD": library}, report="stderr")
    assert f"still held 111 B, {LONG_CHURN + 1} allocations" in run.stderr
    assert f"{COMMAND.name} report {run.directory}" in run.stderr
