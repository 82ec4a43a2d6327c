"""gpumemtrace doctor"""

import os
import re
import shutil

import pytest
from sim.simulator import SIM
from support.harness import BUILD, LIBRARY, ROOT, TESTS, execute, gpumemtrace, program


def doctor(*arguments, **env):
    result = gpumemtrace("doctor", *arguments, env={"LD_LIBRARY_PATH": SIM, **env})
    assert result.returncode == 0, result.stderr
    return re.sub(" +", " ", result.stdout)


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def build(tmp_path, *flags):
    (tmp_path / "empty.c").write_text("int main(void) { return 0; }")
    assert execute("gcc", tmp_path / "empty.c", *flags, "-o", tmp_path / "empty").returncode == 0
    return tmp_path / "empty"


def test_a_healthy_machine(tmp_path):
    text = doctor(
        "true", GPUSIM_CONTEXT_PERMITS=1, GPUSIM_LEDGER=tmp_path, CUDA_VISIBLE_DEVICES=None
    )
    assert "PROBLEM" not in text
    for words in (f"ok library {LIBRARY}", "true can be profiled", "CUDA 13.2", "ok NVML"):
        assert words in text
    assert re.findall(r"ok devices GPU (\d), .*, 16.0 GiB", text) == ["0", "1"]
    (ledger,) = tmp_path.glob("*.json")
    assert re.search(r'"forbidden": ?\[\s*\]', ledger.read_text())


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"CUDA_VISIBLE_DEVICES": "9"}, 'CUDA_VISIBLE_DEVICES is "9"'),
        ({"GPUSIM_NVML": "broken"}, "note NVML does not start"),
        ({"NVTX_INJECTION64_PATH": "/a\033b.so"}, "NVTX_INJECTION64_PATH names /a\\x1bb.so"),
        ({"GPUMEMTRACE_HOTS": "off"}, "GPUMEMTRACE_HOTS"),
        ({"PATH": "/nowhere"}, "no python3 on PATH"),
    ],
)
def test_what_is_amiss_is_named(env, words):
    assert words in doctor(**env)


def test_the_static_command_asks_the_loader_and_nvidia_smi(tmp_path):
    command = BUILD / "static/gpumemtrace"
    if not command.exists():
        pytest.skip("needs make stage")
    script(tmp_path / "nvidia-smi", "#!/bin/sh\necho 'Some GPU, 100 MiB, 580.1'\n")
    text = execute(command, "doctor", env={"LD_LIBRARY_PATH": SIM, "PATH": tmp_path}).stdout
    for words in (f"{SIM}/libcuda.so.1", f"{SIM}/libnvidia-ml.so.1", "Some GPU, 100 MiB"):
        assert words in text


def test_a_driver_that_does_not_load(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("no library")
    assert "PROBLEM driver" in doctor(LD_LIBRARY_PATH=tmp_path)


@pytest.mark.parametrize("version", ["3.6.8", "3.15.0b2", "3.99.0"])
def test_the_pythons_named_are_those_that_the_library_reads(tmp_path, version):
    layouts = (ROOT / "preload/stack/python/layout.h").read_text()
    minors = re.findall(r"^    \{ ?(\d+),", layouts, re.MULTILINE)
    script(tmp_path / "python3", f"#!/bin/sh\necho Python {version}\n")
    assert f"need CPython 3.{minors[0]} to 3.{minors[-1]}," in doctor(PATH=tmp_path)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("-static", "statically linked"),
        ("-static-pie", "statically linked"),
        ("-fsanitize=address", "libasan"),
        ("-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1", "not glibc's loader"),
    ],
)
def test_programs_that_cannot_be_preloaded(tmp_path, flag, words):
    binary = build(tmp_path, flag)
    wrapper = script(tmp_path / "wrapper", f"#!/usr/bin/env -S A=1 {binary} --flag\n")
    for path in (binary, wrapper):
        text = doctor(path)
        assert re.search(f"PROBLEM program {binary} .*{words}", text)
        assert "can be profiled" not in text


def test_setuid(tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder ignores setuid")
    binary = build(tmp_path)
    binary.chmod(0o4755)
    assert "is setuid: for other users" in doctor(binary)
    if os.getuid() == 0:
        shutil.chown(binary, 65534)
        binary.chmod(0o4755)
        assert f"PROBLEM program {binary} is setuid, so the loader ignores" in doctor(binary)


def test_odd_files(tmp_path):
    assert "has a malloc of its own" in doctor(program(TESTS / "preload/api/programs/own_malloc.c"))
    assert "neither an ELF program nor" in doctor(script(tmp_path / "text", "echo"))
    assert "leads to no program" in doctor(script(tmp_path / "loop", f"#!{tmp_path}/loop\n"))


@pytest.mark.parametrize(
    "arguments", [["/missing"], ["missing"], ["/"], ["-x"], ["true", "true"], ["--verify", "true"]]
)
def test_bad_usage(arguments):
    result = gpumemtrace("doctor", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert arguments[-1] in result.stderr
