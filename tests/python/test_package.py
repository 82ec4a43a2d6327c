"""The package gpumemtrace and its pytest marker, on the simulator and without PyTorch."""

import re
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from sim.simulator import SIM
from support import stacks
from support.harness import LIBRARY, MIB, ROOT, execute

PROGRAMS = Path(__file__).parent / "programs"
ENV = {
    "LD_LIBRARY_PATH": SIM,
    "PYTHONPATH": f"{ROOT / 'python'}:{PROGRAMS}",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
}
PRELUDE = """
import asyncio, os, unittest
import gpumemtrace
from gpumemtrace import NotMeasuredError, Usage, scope
from simulated import MIB, allocate, free

def raises(kind, words, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")
"""
PYTEST = ["-m", "pytest", "-p", "gpumemtrace.pytest_plugin", "--strict-markers", "-rp"]


def script(text):
    return PRELUDE + textwrap.dedent(text)


@pytest.fixture(params=[stacks.PYTHON_VERSIONS[0], stacks.PYTHON_VERSIONS[-1], "3.14t"])
def python(profile, request):
    executable = stacks.python(request.param).executable
    return lambda text: profile(executable, "-c", script(text), env=ENV, host="off")


def test_a_scope_can_be_read_while_open_and_after_its_end(python):
    python("""
        allocate(1 * MIB)
        with scope("outer") as outer:
            free(allocate(8 * MIB))
            with scope("inner") as inner:
                free(allocate(4 * MIB))
                assert inner.usage("device").peak_increase_bytes == 4 * MIB
                inner.reset_peak()
                allocate(2 * MIB)
        allocate(64 * MIB)
        for name in "device", "device:0", " Device:00":
            assert outer.usage(name) == Usage(9 * MIB, 8 * MIB, 2 * MIB, 3 * MIB)
        assert inner.usage("device") == Usage(3 * MIB, 2 * MIB, 2 * MIB, 3 * MIB)
        assert outer.usage("pinned") == Usage(0, 0, 0, 0)
    """)


def test_statistics_and_the_probe(python):
    python("""
        assert gpumemtrace.active()
        assert gpumemtrace.probe().vram_total_bytes is None
        blocks = [allocate(size * MIB) for size in (1, 2, 3, 4)]
        free(blocks[0])
        assert allocate(1 << 50) is None
        stats = gpumemtrace.memory_stats("device")
        assert stats == gpumemtrace.MemoryStats(9 * MIB, 10 * MIB, 3, 4, 1, 0.25, False)
        assert gpumemtrace.probe() == gpumemtrace.Probe(
            4, 1, 0, 0, 0, vram_free_bytes=(16 << 30) - 9 * MIB, vram_total_bytes=16 << 30
        )
    """)


def test_decorated_functions_coroutines_and_generators(python):
    run = python("""
        @scope("function")
        def function(depth):
            "Its own text."
            free(allocate(1 * MIB))
            return function(depth - 1) if depth else 1 / 0

        @scope("coroutine")
        async def coroutine():
            await asyncio.sleep(0)
            free(allocate(2 * MIB))
            return "result"

        @scope("generator")
        def generator():
            free(allocate((yield "first") * MIB))

        raises(ZeroDivisionError, "", function, 1)
        assert function.__doc__ == "Its own text."
        assert asyncio.run(coroutine()) == "result"
        steps = generator()
        assert next(steps) == "first"
        raises(StopIteration, "", steps.send, 3)
        with scope("caf\\u00e9\\0\\udc80"):
            free(allocate(4 * MIB))
    """)
    found = [
        (scope["label"], scope["count"], scope["usage"]["device"]["peak_increase_bytes"] / MIB)
        for scope in run.process["scopes"]
    ]
    assert sum(count for label, count, _ in found if label == "function") == 2
    assert {(label, peak) for label, _, peak in found} == {
        ("function", 1),
        ("coroutine", 2),
        ("generator", 3),
        ("café\\0\\udc80", 4),
    }


def test_misuse_names_its_cause(python):
    python("""
        window = scope("label")
        raises(NotMeasuredError, "not been entered", window.usage, "device")
        raises(TypeError, "needs a label", scope, print)
        raises(TypeError, "expected a str", scope, 3)
        with window:
            raises(RuntimeError, "open already", window.__enter__)
            if os.fork() == 0:
                raises(NotMeasuredError, "another process", window.usage, "device")
                os._exit(0)
            assert os.wait()[1] == 0
        raises(RuntimeError, "open scope", window.reset_peak)
        for read in window.usage, gpumemtrace.memory_stats:
            raises(ValueError, "'gpu' is not a space", read, "gpu")
            raises(NotMeasuredError, "GPUMEMTRACE_HOST", read, "host")
    """)


def test_without_the_preload_code_runs_and_figures_raise():
    text = script("""
        assert not gpumemtrace.active()
        with scope("label") as window:
            window.reset_peak()
        assert scope("label")(lambda: 7)() == 7
        raises(NotMeasuredError, "gpumemtrace run python", window.usage, "device")
        raises(NotMeasuredError, "gpumemtrace run python", gpumemtrace.memory_stats, "device")
        raises(NotMeasuredError, "gpumemtrace run python", gpumemtrace.probe)
    """)
    result = execute(sys.executable, "-c", text, env=ENV)
    assert result.returncode == 0, result.stderr


BUDGETS = script("""
    import pytest

    limit = pytest.mark.limit_gpu_memory
    SIZES = {1000: 1000, "512k": 524288, " 1.5 MiB ": 1572864, "2mb": 2000000, "7 B": 7}

    @pytest.fixture
    def ballast():
        allocate(64 * MIB)

    @pytest.mark.parametrize("size", [pytest.param(n, marks=limit(s)) for s, n in SIZES.items()])
    @pytest.mark.parametrize("excess", [0, 1])
    def test_size(ballast, size, excess):
        free(allocate(size + excess))

    @limit("1 MiB")
    def test_managed():
        free(allocate(2 * MIB, managed=True))

    @limit("1 MiB")
    def test_own_failure():
        allocate(2 * MIB)
        raise KeyError("its own")

    @pytest.mark.parametrize("_", [pytest.param(0, marks=m) for m in (limit("lots"), limit)])
    def test_bad_budget(_):
        pass

    @limit("1 MiB")
    class Case(unittest.TestCase):
        def test_method(self):
            free(allocate(3 * MIB))

    def test_unmarked():
        allocate(MIB)
""")


def passed(output):
    return {line.split("::")[-1] for line in output.splitlines() if line.startswith("PASSED")}


def test_budgets(profile, tmp_path):
    (tmp_path / "test_budgets.py").write_text(BUDGETS)
    output = profile(sys.executable, *PYTEST, env=ENV, host="off", status=1).stdout
    within = {f"test_size[0-{size}]" for size in (1000, 524288, 1572864, 2000000, 7)}
    assert passed(output) == {*within, "test_unmarked"}
    assert "10 failed, 6 passed" in output
    for words in (
        "device rose by 8 bytes at its peak, over the budget of 7 bytes",
        "managed rose by 2.0 MiB (2,097,152 bytes)",
        "device rose by 3.0 MiB",
        "KeyError: 'its own'",
        "'lots' is not a size",
        "it takes one size",
    ):
        assert words in output


SITES = script("""
    import pytest

    def cache(size):
        return allocate(size * MIB)  # cache

    @pytest.fixture
    def ballast():
        allocate(64 * MIB)

    @pytest.mark.limit_gpu_memory("10 MiB")
    @pytest.mark.parametrize("kept", [4, 6])
    def test_step(ballast, kept):
        for _ in range(20):
            free(allocate(3 * MIB))  # gone before the peak
        for _ in range(9):
            block = cache(kept)  # caller
            if _ < 8:
                free(block)
        free(allocate(5 * MIB))  # scratch
        allocate(1 * MIB)  # after the peak

    @pytest.mark.limit_gpu_memory("1 MiB")
    def test_many():
        for size in range(1, 8):
            exec(compile(f"allocate({size} * MIB, managed=True)", f"file{size}.py", "exec"))
""")


def test_a_failed_budget_names_its_sites_and_leaves_no_file(profile, tmp_path):
    (tmp_path / "test_sites.py").write_text(SITES)
    (temporary := tmp_path / "temporary").mkdir()
    run = profile(sys.executable, *PYTEST, env={**ENV, "TMPDIR": temporary}, host="off", status=1)
    assert passed(run.stdout) == {"test_step[4]"}

    line = {text.partition("# ")[2]: n for n, text in enumerate(SITES.splitlines(), 1)}
    failures = re.findall(r"^limit_gpu_memory: .*\n((?: +\d.*\n)+)", run.stdout, re.MULTILINE)
    step, many = (
        [re.sub(r"allocate \(simulated.py:\d+\) < ", "", row.strip()) for row in rows.splitlines()]
        for rows in failures[:2]
    )
    # The 4 MiB that the first test left at the same site are no part of the rise.
    assert step == [
        f"6.0 MiB  cache (test_sites.py:{line['cache']}) < "
        f"test_step (test_sites.py:{line['caller']})",
        f"5.0 MiB  test_step (test_sites.py:{line['scratch']})",
    ]
    assert [row.split(" < ")[0] for row in many] == [
        *(f"{size}.0 MiB  <module> (file{size}.py:1)" for size in (7, 6, 5, 4, 3)),
        "3.0 MiB  2 more",
    ]
    assert [*temporary.iterdir(), *run.directory.glob("*.gmts")] == []
    assert run.process["command"][0] == sys.executable


def test_a_budget_still_fails_where_the_command_is_missing(profile, tmp_path):
    (tmp_path / "test_sites.py").write_text(SITES)
    (tmp_path / "a/b").mkdir(parents=True)
    variables = {**ENV, "LD_PRELOAD": shutil.copy(LIBRARY, tmp_path / "a/b")}
    output = profile(sys.executable, *PYTEST, env=variables, host="off", status=1).stdout
    assert "device rose by 11.0 MiB" in output
    assert "Its sites are unknown: the gpumemtrace command is not beside the library" in output


def test_a_budget_fails_without_the_preload(tmp_path):
    (tmp_path / "test_budgets.py").write_text(BUDGETS)
    output = execute(sys.executable, *PYTEST, env=ENV, cwd=tmp_path).stdout
    assert passed(output) == {"test_unmarked"}
    assert "gpumemtrace run pytest" in output
