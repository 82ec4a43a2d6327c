"""gpumemtrace top, in a tmux server of the test's own."""

import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from sim.simulator import SIM, driver_flags
from support.captures import forked_job
from support.formats import AWKWARD_FILE_SHOWN, awkward_run, train, train_until_full
from support.harness import COMMAND, environment, execute, gpumemtrace, preloaded, program

PROGRAMS = Path(__file__).parent / "programs"
PATIENCE_SECONDS = 60


class Pane:
    """A shell in a terminal of 100 columns and 30 rows."""

    def __init__(self, socket):
        self.socket = socket
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, "env PS1='$ ' sh")

    def tmux(self, *arguments):
        result = execute("tmux", "-u", "-S", self.socket, "-f", "/dev/null", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def type(self, *keys):
        self.tmux("send-keys", *keys)

    def top(self, *arguments):
        self.type(shlex.join([str(COMMAND), "top", *map(str, arguments)]), "Enter")

    def wait_for(self, *patterns):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns):
                return screen
            assert time.monotonic() < deadline, f"{patterns} never showed in:\n{screen}"
            time.sleep(0.1)

    def assert_restored(self):
        self.wait_for(r"^\$$")
        self.type("stty -a | grep -ow -e '-*icanon' -e '-*echo' | xargs", "Enter")
        self.wait_for(r"^icanon echo$")
        modes = self.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")
        assert modes.split() == ["0", "1", "1"]


@pytest.fixture
def pane():
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        opened = Pane(f"{folder}/tmux")
        yield opened
        opened.tmux("kill-server")


@pytest.fixture
def job(tmp_path):
    variables = preloaded(tmp_path / "run", {"LD_LIBRARY_PATH": SIM, "GPUSIM_CAPACITY": "4G"})
    command = [program(PROGRAMS / "on_request.c", *driver_flags())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=environment(variables), **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        process.directory = tmp_path / "run"
        yield process
        process.kill()


def test_it_follows_a_job_through_a_resize_to_its_end(pane, job):
    pane.top("--since", 0, job.directory)
    pane.wait_for(r"^GPU 0 +\[#{6}\.{18}\] +25% +1.0 GiB of 4.0 GiB", r"1.0 GiB +1 block +main")
    for blocks in (1, 2):
        job.stdin.write(b"\n")
        pane.wait_for(
            rf"{256 * blocks}.0 MiB +{blocks} blocks? +grow \(", rf"^Probe +{blocks + 1} all"
        )
    pane.wait_for(r"Fastest growing.*\n +\+1.0 GiB .*\n +\+512.0 MiB .*/s +(steady: )?grow \(")

    pane.tmux("resize-window", "-x", 44, "-y", 12)
    lines = pane.wait_for(r"^GPU 0 .*\.\.\.$", r"q quits.*\n\Z").splitlines()
    assert (len(lines), lines[0].startswith("on_request")) == (12, True)
    pane.tmux("resize-window", "-x", 2, "-y", 1)
    pane.tmux("resize-window", "-x", 120, "-y", 30)
    pane.wait_for(r"grow \(on_request.c:\d+\) < main \(on_request.c:\d+\)$")

    pane.type("Down")
    pane.wait_for(r"^> Host", r"^Largest sites, Host")
    job.stdin.close()
    pane.wait_for(
        "exited with status 0", "^The job has ended", r"^> Host", r"GPU 0 +1.5 GiB +1.5 GiB"
    )
    pane.type("q")
    pane.wait_for(r"^\$$")
    pane.type("echo status $?", "Enter")
    pane.wait_for("^status 0")
    pane.assert_restored()


def test_it_outlives_a_killed_job_and_its_directory(pane, job):
    pane.top(job.directory)
    pane.wait_for("has been running", r"> GPU 0 +1.0 GiB")
    job.kill()
    job.wait()
    pane.wait_for("was killed", "^The job has ended")
    shutil.rmtree(job.directory)
    pane.wait_for("^Not updating: ", r"> GPU 0 +1.0 GiB")


def test_signals_leave_the_terminal_as_it_was(pane, job):
    pane.top(job.directory)
    pane.wait_for("q quits")
    pane.type("C-z")
    pane.assert_restored()
    pane.type("clear; fg", "Enter")
    pane.wait_for("q quits")
    pane.type("C-c")
    pane.assert_restored()


def test_without_a_terminal_it_prints_once(tmp_path):
    result = gpumemtrace("top", "--top", 1, train_until_full(tmp_path).directory)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(
        r"^Out of GPU memory.*: attention .*\n.* asked for 320.0 MiB", result.stdout, re.MULTILINE
    )
    assert re.search(r"at the end\n +3.0 GiB +8 blocks +make_optimizer .*\n\n", result.stdout)
    assert "\x1b" not in result.stdout


def test_a_leak_is_marked_among_sites_that_come_and_go(tmp_path):
    leaking = train(tmp_path, 100, gpu={"capacity": "40G"}, status=1)
    shown = gpumemtrace("top", leaking.directory).stdout
    # A stall of the machine can hide the leak's steadiness, from every format alike.
    growing = ["keep_for_logging"] if leaking.space("device")["growing"] else []
    assert re.findall(r"steady: (\w+)", shown) == growing


def test_control_characters_never_reach_the_terminal(tmp_path):
    shown = gpumemtrace("top", awkward_run(tmp_path)).stdout
    assert shown.startswith("a \\x0a<i>\\xff a b;")
    assert AWKWARD_FILE_SHOWN in shown
    assert shown.replace("\n", "").isprintable()


def test_a_missing_run_and_a_past_moment_are_refused(tmp_path):
    missing = gpumemtrace("top", tmp_path / "none")
    assert (missing.returncode, "cannot open the run" in missing.stderr) == (2, True)
    for option in ("--at", "--scope"):
        past = gpumemtrace("top", option, "peak", tmp_path)
        assert (past.returncode, "top shows the present" in past.stderr) == (2, True)


def test_it_shows_the_job_against_its_limit(tmp_path):
    screen = gpumemtrace("top", forked_job(tmp_path)).stdout
    assert re.search(
        r"^Host +\[#{12}\.{12}\] +49% 1000.0 MiB of 2.0 GiB +resident", screen, re.MULTILINE
    )
    assert "600.0 MiB copied since the fork, 390.0 MiB live heap" in screen
