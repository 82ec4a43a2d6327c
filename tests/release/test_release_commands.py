"""The release's commands, flags, exit statuses and variables keep working."""

import re
import shlex

import pytest
from support.captures import MS, training_run
from support.harness import LIBRARY, MIB, execute, gpumemtrace, read_report

FORMATS = ["text", "json", "html", "pprof", "folded", "perfetto", "events", "prometheus"]
SPACES = ["host", "mmap", "device", "device:0", "managed", "pinned", "pool", "pool:torch"]
FILTERS = "--space device --pid 100 --rank 0 --top 1 --ignore nothing --sysroot . --run run"
# Each line runs beside `job`, a run that held 74 GiB on its device at its peak and at its end.
STATUSES = {
    "--help": 0,
    "-h": 0,
    "--version": 0,
    **{
        f"{command} {flag}": 0
        for command in ("run", "report", "top", "diff", "check", "doctor")
        for flag in ("-h", "--help")
    },
    "": 2,
    "no-such-command": 2,
    "run -- sh -c 'exit 7'": 7,
    "run sh -c 'kill -TERM $$'": 143,
    "run ./no-such-program": 127,
    "run ./job": 126,
    "run --host nonsense true": 2,
    "report job": 0,
    "report job/100.gmt": 0,
    **{f"report --format {name} -o out job": 0 for name in FORMATS},
    "report --format=json --output=out job": 0,
    **{f"report --space {space} job": 0 for space in SPACES},
    **{f"report --at {at} job": 0 for at in ("peak", "end", "oom", "5", "5s", "250ms", "0h0m5s")},
    f"report {FILTERS} --scope step/forward --since 1s --at 9s job": 0,
    "report no-such-run": 2,
    "report --no-such-flag job": 2,
    f"top {FILTERS} --since 1s job": 0,
    f"diff {FILTERS} --at end job job": 0,
    "diff --scope step job job": 0,
    "diff job": 2,
    f"check {FILTERS} job --max-peak device=74GiB --max-live device:0=74Gi": 0,
    "check job --max-peak device=74g --max-peak pool:torch=64424509440": 0,
    "check job --max-peak 'host=5.5 MiB'": 0,
    "check job --scope forward --max-peak pool:torch=60GiB": 0,
    "check job --since 1s --at 9s --max-live device=74GiB": 0,
    "check job --max-peak device=74GB": 1,
    "check job --max-live device=0": 1,
    "check job --max-peak pool:other=1GiB": 2,
    "doctor": 0,
    "doctor -- sh": 0,
    "doctor ./no-such-program": 2,
}
# For each variable, its default and then what each spelling comes to.
SETTINGS = {
    "REPORT": ("stderr", {"stderr": "stderr", "off": "off", "0": "off", "yes": "stderr"}),
    "HOST": (
        "auto",
        {"auto": "auto", "exact": "exact", " Sampled ": "sampled", "off": "off", "false": "off"},
    ),
    "SAMPLE": ("524288", {"16": "16", "4k": "4096", "2MB": "2000000", "1 GiB": "1073741824"}),
    "DEPTH": ("128", {"0": "0", "1024": "1024"}),
    "UNWIND": ("fast", {"fast": "fast", "libunwind": "libunwind"}),
    "KERNELS": ("count", {"count": "count", "timed": "timed"}),
    "EVENTS": ("recent", {"recent": "recent", "gpu": "gpu", "all": "all"}),
    "VALIDATE": ("off", {"off": "off", "no": "off", "on": "on", "1": "on", "true": "on"}),
    "RUN_ID": ("", {"job7": "job7"}),
}


@pytest.mark.parametrize(("line", "status"), STATUSES.items())
def test_a_command_line(tmp_path, line, status):
    job = training_run(rank=0)
    for kind in "mmap", "managed", "pinned":
        job.space(kind).change(MS, job.line(kind), MIB)
    job.write(tmp_path / "job")
    result = gpumemtrace(*shlex.split(line), cwd=tmp_path)
    assert result.returncode == status, result.stderr


def test_the_library_and_the_version_are_printed_bare():
    assert gpumemtrace("--lib-path").stdout == f"{LIBRARY.resolve()}\n"
    assert re.fullmatch(r"gpumemtrace \d+\.\d+\.\d+\S*\n", gpumemtrace("--version").stdout)


def preload(folder, **variables):
    result = execute("true", env={"LD_PRELOAD": LIBRARY, **variables}, cwd=folder)
    assert result.returncode == 0
    return result.stderr


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_as_a_variable_and_as_a_flag(tmp_path, name):
    default, spellings = SETTINGS[name]
    flag = "--" + name.lower().replace("_", "-")
    for number, (spelling, value) in enumerate({"": default, **spellings}.items()):
        by_variable, by_flag = tmp_path / f"variable{number}", tmp_path / f"flag{number}"
        said = preload(
            tmp_path, GPUMEMTRACE_OUTPUT=by_variable, **{f"GPUMEMTRACE_{name}": spelling}
        )
        assert "allowed:" not in said
        assert gpumemtrace("run", "--output", by_flag, flag, spelling, "true").returncode == 0
        for directory in by_variable, by_flag:
            assert f"{name}={value}" in read_report(directory)["processes"][0]["settings"]


def test_the_names_of_a_run_directory_and_its_files(tmp_path):
    preload(tmp_path)
    gpumemtrace("run", "-o", "at.%h.%p.%t", "true", cwd=tmp_path)
    named, usual = sorted(tmp_path.iterdir())
    (process,) = read_report(usual)["processes"]
    assert usual.name == f"gpumemtrace.true.{process['pid']}"
    assert (usual / f"{process['host']}.{process['pid']}.0.gmt").exists()
    assert (usual / "report.txt").exists()
    (process,) = read_report(named)["processes"]
    assert re.fullmatch(rf"at\.{re.escape(process['host'])}\.{process['pid']}\.\d[^%]+", named.name)


@pytest.mark.parametrize("variable", ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_a_launcher_gives_the_rank(tmp_path, variable):
    preload(tmp_path, GPUMEMTRACE_OUTPUT="out", **{variable: 3})
    assert read_report(tmp_path / "out")["processes"][0]["rank"] == 3


@pytest.mark.parametrize(
    ("variables", "run_id"),
    [({"SLURM_JOB_ID": 12, "SLURM_STEP_ID": 3}, "12.3"), ({"PMIX_NAMESPACE": "job7"}, "job7")],
)
def test_a_launcher_gives_the_run_id(tmp_path, variables, run_id):
    preload(tmp_path, **variables)
    assert read_report(tmp_path / f"gpumemtrace.true.{run_id}")["run_id"] == run_id
