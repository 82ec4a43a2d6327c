"""Shapes, layers and categories, against what the scripts know of their own tensors."""

from collections import Counter

import pytest
from pytorch import PROGRAMS, VERSIONS, gpu_process, printed, run_python, sites_at
from support.harness import MIB, find_space, text_report

SCRIPT = PROGRAMS / "categories.py"
WAYS = ["moved", "made there", "loaded there", "checkpointed", "compiled", "in a thread"]


def tensor_space(run):
    process = gpu_process(run)
    assert process["notes"] == []
    return find_space(process, "pool", 0, "torch")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("way", WAYS)
def test_categories_and_layers_in_the_middle_of_a_backward_pass(tmp_path, way, version):
    run = run_python(tmp_path, SCRIPT, way, version=version)
    space, truth = tensor_space(run), printed(run)
    found = space["categories"]
    assert sum(found.values()) == sum(t["bytes"] for t in space["tensors"]) == space["peak_bytes"]
    assert (found["parameter"], found["optimizer"]) == (truth["parameter"], truth["optimizer"])
    assert found["gradient"] == truth["gradient"]
    assert not {"parameter", "gradient", "optimizer"} & set(space["inferred_categories"])
    largest = space["tensors"][0]
    assert (largest["shape"], largest["dtype"]) == ([3, 64 << 20], "bfloat16")
    assert (largest["category"], largest["bytes"]) == ("temporary", truth["scratch"])
    assert space["sites"][largest["site"]] in sites_at(space, SCRIPT, "spike")

    parameters = Counter()
    for tensor in space["tensors"]:
        if tensor["category"] == "parameter":
            shape = None if way == "loaded there" else str(tensor["shape"])
            parameters[tensor["layer"], shape] += tensor["blocks"]
    assert parameters == Counter(
        (name.rpartition(".")[0], None if way == "loaded there" else str(shape))
        for name, shape in truth["layers"].items()
    )
    if way != "compiled":
        scores = {t["layer"] for t in space["tensors"] if t["shape"] == [8, 128, 128]}
        assert scores == {"blocks.0", "blocks.1"}
        assert "2 x [8, 128, 128] float32 activation in blocks.*\n" in text_report(
            run.directory, "--top", 40
        )


@pytest.mark.parametrize("version", VERSIONS)
def test_dtypes_and_odd_shapes(tmp_path, version):
    run = run_python(tmp_path, PROGRAMS / "shapes.py", 1000, version=version)
    tensors, truth = tensor_space(run)["tensors"], printed(run)
    plain = [[t["shape"], t["dtype"]] for t in tensors if t["layer"] is None]
    assert [None, None] in plain
    assert sorted((each for each in plain if each[1]), key=str) == sorted(truth["tensors"], key=str)
    assert {tensor["layer"] for tensor in tensors if tensor["dtype"]} == {None, truth["layer"]}


def test_changing_shapes_make_no_sites_and_no_larger_capture(tmp_path):
    sizes = []
    for steps in 1000, 20000:
        (folder := tmp_path / str(steps)).mkdir()
        run = run_python(folder, PROGRAMS / "shapes.py", steps)
        space = tensor_space(run)
        sizes.append((len(space["sites"]), len(space["tensors"])))
    assert sizes[0] == sizes[1]


def test_without_holders_there_are_shapes_and_inferred_categories(tmp_path):
    run = run_python(tmp_path, SCRIPT, "moved", holders="off")
    space = tensor_space(run)
    assert space["tensors"][0]["shape"] == [3, 64 << 20]
    assert {(tensor["layer"], tensor["inferred"]) for tensor in space["tensors"]} == {(None, True)}
    assert space["categories"]["parameter"] == printed(run)["parameter"]
    assert space["categories"]["gradient"] > 384 * MIB
