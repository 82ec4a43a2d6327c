"""How functions and kernels are spelt, against what the compiled sources say."""

import re
from pathlib import Path

import pytest
from support.captures import Capture
from support.harness import succeed, text_report
from support.reports import section

PROGRAMS = Path(__file__).parent / "programs"


def check_names(profile, folder, source, *compiler):
    succeed(*compiler, "-g", PROGRAMS / source, "-o", "app", cwd=folder)
    run = profile(folder / "app")
    stacks = text_report(run.directory, "--format", "folded", "--space", "host")
    lines = enumerate((PROGRAMS / source).read_text().splitlines(), 1)
    marks = {n: re.search(r"[;)] (?://|!) (\S+)$", line) for n, line in lines}
    expected = {f"{mark[1]} ({source}:{n})" for n, mark in marks.items() if mark}
    assert len(expected) >= 2
    assert expected <= set(re.split(r";| \d+\n", stacks))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_and_namespaces(profile, tmp_path, compiler, level):
    check_names(profile, tmp_path, "lambdas.cpp", compiler, level, "-fno-builtin")


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["usual", "v0"])
def test_rust(profile, tmp_path, mangling, level):
    check_names(profile, tmp_path, "traits.rs", "rustc", f"-Copt-level={level}", *mangling)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran(profile, tmp_path, level):
    check_names(profile, tmp_path, "modules.f90", "gfortran", level)


def test_fortran_without_debug_information(profile, tmp_path):
    succeed("gfortran", PROGRAMS / "modules.f90", "-o", "app", cwd=tmp_path)
    stacks = text_report(profile(tmp_path / "app").directory, "--format", "folded")
    assert re.search(r"MAIN[^;]*;grid::make_cells[^;]* 4194304\n", stacks)


KERNELS = """
namespace library::with_a_name::that_is_long_enough::to_fill::the_whole_column {
template <class T> struct Add {};
template <class T> struct Multiply {};
template <class... T> struct Policy {};
using Usual = Policy<Policy<Add<char>, Add<short>, Add<long>>, Policy<Add<bool>, Add<double>>>;
template <int width, class Policy, class Operation> void elementwise(Operation) {}
template void elementwise<4, Usual>(Add<float>);
template void elementwise<4, Usual>(Add<int>);
template void elementwise<8, Usual>(Multiply<float>);
}
template <class T> void alone(T) {}
template void alone(int);
"""


def test_kernels_show_the_arguments_that_tell_them_apart(tmp_path):
    succeed("g++", "-std=c++17", "-xc++", "-c", "-", "-o", tmp_path / "kernels.o", input=KERNELS)
    capture = Capture()
    for number, name in enumerate(succeed("nm", "-j", tmp_path / "kernels.o").stdout.split(), 1):
        capture.add("kernel", id=number, name=name, launches=1, grid_x=1, block_x=1)
    capture.write(tmp_path)
    rows = section(text_report(tmp_path), "Kernels")
    assert sorted(re.findall(r"(elementwise<[^>]*>|alone): grid", rows)) == [
        "alone",
        "elementwise<..., Add, float>",
        "elementwise<..., Add, int>",
        "elementwise<..., Multiply, ...>",
    ]
