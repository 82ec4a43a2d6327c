"""Nothing of ours holds a program up for ever: a hung disk, a full pipe, or a stopped thread."""

import contextlib
import ctypes
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.harness import COMMAND, environment, execute, find_space, preloaded, read_report
from support.life import eventually, held, life_program, reports_in, root_of, started

HANG_SECONDS = 60
PTRACE_CONT, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_ALL = 7, 0x4206, 0x4207, 0x40000000


@contextlib.contextmanager
def unserved_fuse():
    if not os.access("/dev/fuse", os.W_OK) or execute("unshare", "--mount", "true").returncode:
        pytest.skip("this user may not mount with FUSE")
    with open("/dev/fuse", "r+b", buffering=0) as fuse:
        yield fuse


def on_hung_disk(folder, way, fuse, launcher=None):
    """The command whose run directory hangs while it runs."""
    (folder / "disk").mkdir(parents=True)
    variables = preloaded(folder / "disk/run", {"TMPDIR": folder}, report="stderr")
    if launcher:
        del variables["LD_PRELOAD"]
    settings = [f"{name}={value}" for name, value in variables.items()]
    program = life_program("hung_disk.c"), way, folder / "disk", fuse.fileno()
    return "unshare", "--mount", "env", *settings, *(launcher or ()), *program


def test_a_directory_that_hangs_does_not_hang_the_program(tmp_path):
    def attempt(way):
        with unserved_fuse() as fuse:
            launcher = (COMMAND, "run") if way == "run" else None
            command = on_hung_disk(tmp_path / way, way, fuse, launcher)
            return execute(*command, pass_fds=[fuse.fileno()], timeout=HANG_SECONDS)

    life_program("hung_disk.c")
    ways = ["exit", "fork", "system", "exec", "run", "signal", "starved"]
    with ThreadPoolExecutor(len(ways)) as pool:
        results = dict(zip(ways, pool.map(attempt, ways)))
    statuses = {way: result.returncode for way, result in results.items()}
    assert statuses == {**dict.fromkeys(ways, 3), "signal": -signal.SIGALRM}
    assert "does not answer" in results["exit"].stderr
    assert "still held 111 B" in results["exit"].stderr
    assert "the report was not finished" in results["run"].stderr
    (refuge,) = (tmp_path / "fork").glob("gpumemtrace.*")
    assert read_report(refuge)["processes"][0]["exit_status"] == 7
    # The signal did not have to wait for our deadline.
    assert "does not answer" not in results["signal"].stderr


def test_events_keep_their_time_while_the_directory_hangs(tmp_path):
    with unserved_fuse() as fuse:
        command = on_hung_disk(tmp_path, "late-spike", fuse)
        result = execute(*command, pass_fds=[fuse.fileno()], timeout=HANG_SECONDS)
    host = find_space(root_of(read_report(tmp_path / "disk/run")), "host")
    assert host["peak_time_ns"] > int(result.stdout) - 100_000_000


def test_our_thread_gives_up_root_once_the_disk_lets_it_go(tmp_path):
    with unserved_fuse() as fuse:
        command = on_hung_disk(tmp_path, "setuid", fuse)
        with started(*command, pass_fds=[fuse.fileno()]) as process:
            assert process.stdout.readline() == "ready\n"
            fuse.close()
            process.communicate(timeout=HANG_SECONDS)
    assert process.returncode == 3


def test_a_directory_that_hangs_from_the_start_falls_back_to_tmpdir(tmp_path):
    with unserved_fuse() as fuse:
        (tmp_path / "disk").mkdir()
        variables = preloaded(tmp_path / "disk/run", {"TMPDIR": tmp_path}, report="stderr")
        settings = [f"{name}={value}" for name, value in variables.items()]
        script = f'"$0" exit disk {fuse.fileno()}; exec env "$@"'
        command = "sh", "-c", script, life_program("hung_disk.c"), *settings
        result = execute(
            *("unshare", "--mount", *command, life_program("holds.c")),
            cwd=tmp_path,
            pass_fds=[fuse.fileno()],
            timeout=HANG_SECONDS,
        )
    (directory,) = tmp_path.glob("gpumemtrace.*")
    assert result.returncode == 0 and f"(it does not answer); using {directory}" in result.stderr
    assert held(root_of(read_report(directory))) == 111


@pytest.mark.parametrize("start", ["preload", "run"])
def test_a_full_stderr_does_not_hang_the_program(tmp_path, start):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    command, variables = [life_program("holds.c")], preloaded(tmp_path, report="stderr")
    if start == "run":
        command, variables = [COMMAND, "run", "-o", tmp_path, *command], {}
    try:
        env = environment(variables)
        subprocess.run(command, env=env, stderr=writing, timeout=HANG_SECONDS, check=True)
    finally:
        os.close(reading)
        os.close(writing)
    assert reports_in((tmp_path / "report.txt").read_text())


def stop_collector(pid):
    """Stops the collector thread as a debugger would, outside a system call: mostly in a drain."""

    def find():
        tasks = Path(f"/proc/{pid}/task").iterdir()
        return [task for task in tasks if (task / "comm").read_text() == "gpumemtrace\n"]

    (task,) = eventually(find)
    ptrace, thread = ctypes.CDLL(None).ptrace, int(task.name)
    if ptrace(PTRACE_SEIZE, thread, None, None):
        pytest.skip("this user may not trace")

    def try_to_stop():
        ptrace(PTRACE_INTERRUPT, thread, None, None)
        os.waitpid(thread, WAIT_ALL)
        if (task / "syscall").read_text().startswith("-1"):
            return True
        ptrace(PTRACE_CONT, thread, None, None)
        return False

    eventually(try_to_stop)
    return thread


def test_a_stopped_collector_does_not_stop_the_program(tmp_path):
    with started(life_program("keeps_busy.c"), env=preloaded(tmp_path)) as process:
        process.stdout.readline()
        thread = stop_collector(process.pid)
        process.stdin.close()
        try:
            eventually(lambda: os.waitpid(thread, WAIT_ALL | os.WNOHANG)[0], HANG_SECONDS)
        finally:
            process.kill()
            with contextlib.suppress(ChildProcessError):
                os.waitpid(thread, WAIT_ALL)
        assert process.wait() == 3
    assert not root_of(read_report(tmp_path))["complete"]


@pytest.mark.parametrize(("priority", "is_born_so"), [(1, True), (99, False)])
def test_a_real_time_program_on_one_processor_is_recorded(tmp_path, priority, is_born_so):
    if execute("chrt", "--fifo", priority, "true").returncode:
        pytest.skip("this user may not take a real-time priority")
    launcher = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]
    launcher += ["chrt", "--fifo", priority] if is_born_so else []
    settings = [f"{name}={value}" for name, value in preloaded(tmp_path).items()]
    result = execute(*launcher, "env", *settings, life_program("real_time.c"), priority)
    assert result.returncode == -signal.SIGKILL
    early_steps = sum(int(left_ms) > 500 for left_ms in result.stdout.split())
    assert held(root_of(read_report(tmp_path))) >= 1000 * early_steps > 0
