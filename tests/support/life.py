"""Runs a program with and without the profiler, and holds the two against each other."""

import re
import shlex
import subprocess
import time
from contextlib import contextmanager

import pytest
from support.harness import TESTS, environment, execute, find_space, program, total

SPIKE, LONG_CHURN = 50 << 20, 40_000  # as in preload/process/programs/common.h


def life_program(source, *flags, **options):
    return program(TESTS / "preload/process/programs" / source, *flags, **options)


def reports_in(stderr):
    """The first line of each exit report."""
    return re.findall(r"^gpumemtrace: .*\bpid \d+\).*$", stderr, re.MULTILINE)


def held(process):
    """What a process still holds through common.h's hold()."""
    return total(find_space(process, "host"), "hold", "live_bytes")


def churned(process):
    return total(find_space(process, "host"), "churn", "allocations")


def root_of(report):
    """The root's last image."""
    return [process for process in report["processes"] if process["root"]][-1]


def unharmed(profile, tmp_path, *command, env=None, **settings):
    """Gives the Run, having required one report, and the status and output of a bare run."""
    bare = execute(*command, env=env, cwd=tmp_path)
    assert bare.returncode != 99, bare.stdout
    run = profile(*command, env=env, status=bare.returncode, report="stderr", **settings)
    assert run.stdout == bare.stdout
    assert set(bare.stderr.splitlines()) <= set(run.stderr.splitlines())
    assert len(reports_in(run.stderr)) == 1, run.stderr
    return run


@contextmanager
def started(*command, env=None, **options):
    """A running program with pipes for its three streams. It is killed if it outlasts the block."""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=environment(env), text=True, **streams, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def after(preparation, *command, env, cwd, launcher=()):
    """Runs a shell command without the profiler, and then the program with `env`."""
    exports = shlex.join(f"{name}={value}" for name, value in env.items())
    script = f'{preparation} && export {exports} && exec "$@"'
    return execute(*launcher, "sh", "-c", script, "-", *command, cwd=cwd)


def require_namespaces():
    if execute("unshare", "--map-root-user", "--mount-proc", "--pid", "--fork", "true").returncode:
        pytest.skip("this user may not make namespaces")
