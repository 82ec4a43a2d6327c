"""What every case shares: commands, interleaved timing, and the rows of the table."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
WORKLOADS = ROOT / "tests" / "workloads"
PROGRAMS = ROOT / "bench" / "programs"
SIMULATOR = {"LD_LIBRARY_PATH": str(BUILD / "sim"), "GPUSIM_PROFILE": "realistic"}
MIB = 1 << 20
WARMING_TURNS = 5


@dataclass(frozen=True)
class Row:
    """One line of the table. The target is met when `figure` is at most `limit`."""

    case: str
    detail: str
    figure: float
    limit: float | None = None
    unit: str = "x"


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path | int]
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None

    def under(self, *words: str | Path) -> Command:
        return replace(self, words=[*words, *self.words])


@dataclass(frozen=True)
class Outcome:
    seconds: float
    cpu_seconds: float
    stdout: str


def wall_time(outcome: Outcome) -> float:
    return outcome.seconds


def printed_figure(outcome: Outcome) -> float:
    """For programs that time their own loop, and print the figure last."""
    return float(outcome.stdout.split()[-1])


@dataclass(frozen=True)
class Bench:
    scratch: Path
    rounds: int

    @property
    def output(self) -> Path:
        """Where profilers write. It is emptied before each run."""
        return self.scratch / "output"

    def compile(self, source: Path, *flags: str) -> Path:
        binary = self.scratch / source.stem
        command = ["cc", "-O2", "-g", "-pthread", str(source), *flags, "-ldl", "-o", str(binary)]
        subprocess.run(command, check=True)
        return binary

    def profiled(self, command: Command, **settings: str) -> Command:
        """The command under the preload. Settings are named in lower case."""
        chosen = {"report": "off", "output": str(self.output), **settings}
        env = {f"GPUMEMTRACE_{name.upper()}": value for name, value in chosen.items()}
        env["LD_PRELOAD"] = str(BUILD / "libgpumemtrace.so")
        return replace(command, env={**command.env, **env})

    def run(self, command: Command, keep_output: bool = False) -> Outcome:
        if not keep_output:
            shutil.rmtree(self.output, ignore_errors=True)
            self.output.mkdir()
        out, err = self.scratch / "stdout", self.scratch / "stderr"
        with open(command.stdin or os.devnull) as i, out.open("w") as o, err.open("w") as e:
            words = [str(word) for word in command.words]
            env = {**os.environ, **command.env}
            start = time.perf_counter()
            child = subprocess.Popen(words, env=env, stdin=i, stdout=o, stderr=e, cwd=self.scratch)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise RuntimeError(f"{words} gave status {child.returncode}:\n{err.read_text()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Outcome(seconds, cpu_seconds, out.read_text())

    def medians(
        self,
        commands: Mapping[str, Command],
        figure: Callable[[Outcome], float] = wall_time,
        more_rounds: int = 1,
    ) -> dict[str, float]:
        """Runs the commands in turn, round after round, so that drift falls on all alike."""
        figures: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(self.rounds * more_rounds):
            for name, command in commands.items():
                figures[name].append(figure(self.run(command)))
        return {name: statistics.median(values) for name, values in figures.items()}

    def take_turns(self, commands: Mapping[str, Command], turns: int) -> dict[str, list[float]]:
        """Starts programs that print a figure for each line that they are sent, and sends to each
        in turn. A turn lasts milliseconds, so the machine is much the same for all of them."""
        shutil.rmtree(self.output, ignore_errors=True)
        figures: dict[str, list[float]] = {name: [] for name in commands}
        with ExitStack() as stack:
            children = {
                name: stack.enter_context(
                    subprocess.Popen(
                        [str(word) for word in command.words],
                        env={**os.environ, **command.env},
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        bufsize=0,
                    )
                )
                for name, command in commands.items()
            }
            for _ in range(WARMING_TURNS + turns):
                for name, child in children.items():
                    assert child.stdin and child.stdout
                    child.stdin.write(b"\n")
                    figures[name].append(float(child.stdout.readline()))
        return {name: values[WARMING_TURNS:] for name, values in figures.items()}

    def paired(self, commands: Mapping[str, Command], turns: int) -> dict[str, float]:
        """Each command's figure, scaled from the first's by the median ratio within a turn."""
        runs = [self.take_turns(commands, turns) for _ in range(self.rounds)]
        figures = {name: [figure for run in runs for figure in run[name]] for name in commands}
        first = next(iter(figures.values()))
        return {
            name: statistics.median(first)
            * statistics.median(a / b for a, b in zip(values, first, strict=True))
            for name, values in figures.items()
        }

    def capture_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.output.glob("*.gmt"))

    def peak_resident(self, command: Command, keep_output: bool = False) -> int:
        """Through GNU time, since a child's figure starts at that of the process that forked it."""
        log = self.scratch / "resident"
        variables = [f"{name}={value}" for name, value in command.env.items()]
        timed = Command(command.words).under("time", "-f", "%M", "-o", log, "env", *variables)
        self.run(timed, keep_output)
        return int(log.read_text()) * 1024

    def own_memory(self, command: Command) -> int:
        """The profiled run is the last, so its capture is there afterwards."""
        plain = self.peak_resident(command)
        return self.peak_resident(self.profiled(command)) - plain
