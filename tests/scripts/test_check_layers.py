"""scripts/check-layers, on small trees that break one rule each."""

import pytest
from support.harness import ROOT, execute

TABLE = """
include:
common:  # One layer.
core: common include
    base
    left right
    .
hooks: common core/base
"""


@pytest.fixture
def check(tmp_path):
    """check({path: text}) builds the tree, and gives the lines that the script prints."""

    def run(files, flags=(), table=TABLE):
        write(tmp_path, {"scripts/layers.txt": table, **files})
        for source in (name for name in files if name.endswith((".c", ".S"))):
            output = tmp_path / "build/obj/library" / f"{source}.o"
            output.parent.mkdir(parents=True, exist_ok=True)
            built = execute("gcc", "-fno-builtin", *flags, "-c", source, "-o", output, cwd=tmp_path)
            assert built.returncode == 0, built.stderr
        result = check_layers(tmp_path)
        assert (result.returncode, result.stderr) == (int(bool(result.stdout)), "")
        return result.stdout.splitlines()

    return run


def write(root, files):
    for folder in "include", "common", "core", "hooks":
        (root / folder).mkdir(exist_ok=True)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def check_layers(*arguments):
    return execute(ROOT / "scripts/check-layers", *arguments, env={"BUILD": None})


def including(*pairs):
    """Headers of which the first of each pair includes the second."""
    files = {name: "" for pair in pairs for name in pair}
    for user, used in pairs:
        files[user] += f'#include "{used}"\n'
    return files


def test_uses_that_follow_the_layers(check):
    files = including(
        ("core/top.h", "core/left/a.h"),
        ("core/left/a.h", "core/left/deep/b.h"),
        ("core/left/deep/b.h", "core/base/c.h"),
        ("core/base/c.h", "common/d.h"),
        ("hooks/e.h", "core/base/c.h"),
    )
    assert check({**files, "common/f.h": '/*\n#include "core/top.h" */ #include <stdio.h>'}) == []


@pytest.mark.parametrize(
    ("user", "used", "why"),
    [
        ("core/base/a.h", "core/left/b.h", "core/left is not listed above core/base"),
        ("core/base/x/a.h", "core/left/y/b.h", "core/left is not listed above core/base"),
        ("core/right/a.h", "core/left/b.h", "core/left is not listed above core/right"),
        ("core/left/a.h", "core/top.h", "core is not listed above core/left"),
        ("hooks/a.h", "core/left/b.h", "hooks may not use core/left"),
        ("common/a.h", "core/base/b.h", "common may not use core/base"),
        ("common/a.h", "tests/b.h", "common may not use tests"),
    ],
)
def test_an_include_against_the_layers(check, user, used, why):
    assert check(including((user, used))) == [f"{user}:1: includes {used}, but {why}"]


def test_an_include_is_found_however_it_is_spelt(check):
    text = '/* Two\nlines. */\n#  include "../core/top.h"\n#include <api.h>\n'
    assert check({"hooks/a.h": text, "core/top.h": "", "include/api.h": ""}) == [
        "hooks/a.h:3: includes core/top.h, but hooks may not use core",
        "hooks/a.h:4: includes include/api.h, but hooks may not use include",
    ]


def test_a_listed_subfolder_is_a_layer_of_its_own(check):
    files = including(("core/base/low/a.h", "core/base/b.h"))
    (line,) = check(files, table="core:\n  base/low\n  base\n")
    assert line.endswith("core/base is not listed above core/base/low")


def test_a_folder_must_be_listed(check):
    assert check({"core/new/a.h": ""}) == ["core/new: is in no layer of scripts/layers.txt"]


@pytest.mark.parametrize(
    ("pairs", "cycle"),
    [
        ([("a.h", "x/b.h"), ("x/c.h", "d.h")], "hooks -> hooks/x -> hooks"),
        (
            [("x/a.h", "y/a.h"), ("y/b.h", "z/a.h"), ("z/b.h", "x/b.h")],
            "hooks/x -> hooks/y -> hooks/z -> hooks/x",
        ),
        ([("x/p/a.h", "y/a.h"), ("y/b.h", "x/q/a.h")], "hooks/x -> hooks/y -> hooks/x"),
    ],
)
def test_a_cycle_within_a_layer(check, pairs, cycle):
    pairs = [(f"hooks/{user}", f"hooks/{used}") for user, used in pairs]
    steps = [f"    {user}:1: includes {used}" for user, used in pairs]
    assert check(including(*pairs)) == [f"cycle: {cycle}", *steps]


@pytest.mark.parametrize("flags", [[], ["-flto"]], ids=["plain", "lto"])
def test_a_prototype_hides_nothing(check, flags):
    files = {
        "core/base/a.c": "int up(void); int down(void) { return up(); }",
        "core/left/b.c": "int down(void); int up(void) { return down(); }",
    }
    why = "core/left is not listed above core/base"
    assert check(files, flags) == [f"core/base/a.c: links to up in core/left/b.c, but {why}"]


def test_a_cycle_can_be_closed_by_a_weak_symbol(check):
    files = {
        "hooks/x/a.c": "extern int b __attribute__((weak)); int a(void) { return b; }",
        "hooks/y/b.c": "int b = 1;",
        **including(("hooks/y/b.h", "hooks/x/a.h")),
    }
    assert check(files)[0] == "cycle: hooks/x -> hooks/y -> hooks/x"


def test_a_call_of_libc_is_no_use_of_its_hook(check):
    files = {
        "common/a.c": "void free(void *); void drop(void *block) { free(block); }",
        "hooks/b.c": "void free(void *block) {}",
    }
    assert check(files) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clone_x86_64.h", ""),
        ("x86_64/clone.h", ""),
        ("jump.S", ""),
        ("a.h", "#ifdef __x86_64__\n#endif"),
        ("a.h", "int type = R_X86_64_JUMP_SLOT;"),
        ("a.h", "#include <immintrin.h>"),
        ("a.h", "void f(void) { __builtin_ia32_pause(); }"),
        ("a.h", 'void f(void) { __asm__("pause"); }'),
        ("a.h", 'void f(int x) { if (x) asm volatile("lfence" ::: "memory"); }'),
        ("a.h", 'void f(int x) { for (; x; x--) __asm__("pause"); }'),
        ("a.h", '#define RELAX() \\\n    __asm__("pause")'),
        ("a.h", '#include <a>\n__asm__(".text\\n"\n"f:\\n"\n"ret");'),
        ("a.h", 'void f(void) { register long r __asm__("r10"); }'),
    ],
)
def test_x86_is_allowed_only_in_an_arch_folder(check, name, text):
    (line,) = check({f"common/{name}": text, f"common/arch/{name}": text})
    assert line.startswith(f"common/{name}:") and line.endswith("belongs in an arch/ folder")


def test_portable_assembly_is_allowed_anywhere(check):
    text = """/* Not only for x86_64. */
    void f(void) __asm__("_Z1fv");
    extern int counts[2] __asm__("other_name");
    __asm__(".pushsection .rodata\\n" "start:\\n" ".incbin \\"page\\"\\n" ".popsection");
    void g(void) { __asm__ volatile("" ::: "memory"); }
    """
    assert check({"common/a.h": text}) == []


def test_it_cannot_pass_for_want_of_objects(tmp_path):
    write(tmp_path, {"scripts/layers.txt": TABLE, "common/a.c": ""})
    result = check_layers(tmp_path)
    assert result.returncode == 2 and "common/a.c has no object" in result.stderr
    assert check_layers(tmp_path, "--no-objects").returncode == 0


@pytest.mark.parametrize("table", ["common", "misspelt:", "  base"])
def test_a_bad_table_is_refused(tmp_path, table):
    write(tmp_path, {"scripts/layers.txt": table})
    result = check_layers(tmp_path)
    assert result.returncode == 2 and "layers.txt:1:" in result.stderr
