"""The search for holders: what it finds, and that it leaves the program as it was."""

import json
import sys

import pytest
from pytorch import PROGRAMS, PYTHON, VERSIONS, gpu_process, printed, run_python, variables_for
from support.harness import MIB, gpumemtrace, read_report
from support.notebooks import run_cells

MANY_OBJECTS = """
import gc, torch, gpumemtrace
gc.disable()
kept = [torch.empty(1 << 20, device="cuda")]
crowd = [[] for _ in range(3_500_000)]
print(gpumemtrace.holders())
"""
# PyTorch frees a graph by recursion where its nodes have Python objects.
DEEP_GRAPHS = """
import gc, threading, torch, gpumemtrace
gc.freeze()
weight = torch.ones(1, device="cuda", requires_grad=True)
def work():
    for step in 1, -1, None:
        total, states = weight, []
        for _ in range(20_000):
            total = total + weight
            states += [total] if step else []
        states = states[::step]
        print(gpumemtrace.holders().remark)
threading.stack_size(2 << 20)
threading.Thread(target=work).start()
"""
DIRECT_BACKWARD = """
import time, torch, gpumemtrace
out = torch.ones(1, device="cuda", requires_grad=True) * 2
out.register_hook(lambda _: print(gpumemtrace.holders().remark))
torch.autograd.Variable._execution_engine.run_backward(
    (out,), (torch.ones_like(out),), False, False, (), allow_unreachable=True, accumulate_grad=True)
print(repr(gpumemtrace.holders().remark))
time.sleep(0.2)
"""
FROZEN = """
import gc, torch, gpumemtrace
def main():
    history = [torch.empty(1 << 20, device="cuda")]
    gc.freeze()
    print(gpumemtrace.holders())
main()
"""
KEPT_OPTIMIZERS = """
import time, torch
kept = []
for _ in range(40):
    model = torch.nn.Linear(1024, 1024).cuda()
    kept.append(torch.optim.Adam(model.parameters()))
    model(torch.ones(1, 1024, device="cuda")).sum().backward()
    kept[-1].step()
    time.sleep(0.02)
"""


@pytest.mark.parametrize("version", VERSIONS)
def test_each_way_of_keeping_a_tensor(tmp_path, version):
    run = run_python(tmp_path, PROGRAMS / "kept.py", version=version)
    truth = printed(run)
    assert truth["found"] == truth["expected"]
    assert truth["functions"] == {"captured": "ask", "mine[*]": "work"}
    assert "   192.0 KiB  history[*] (list)\n" in json.loads(run.stdout.splitlines()[0])

    holders = gpu_process(run)["holders"]
    assert {f"{each['kind']} {each['path']}": each["bytes"] for each in holders} == truth["found"]
    assert [each["bytes"] for each in holders] == sorted(truth["found"].values(), reverse=True)
    assert not any(b"secret" in capture.read_bytes() for capture in run.directory.glob("*.gmt"))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("holders", ["auto", "off"])
def test_it_runs_no_code_of_the_programs_and_changes_nothing(tmp_path, holders, version):
    run = run_python(tmp_path, PROGRAMS / "tripwires.py", version=version, holders=holders)
    assert printed(run) == {
        "tripped": [],
        "is_unchanged": True,
        "errors": [["CUDA out of memory", "KeyError"], ["CUDA out of memory", "NoneType"]],
        "listings": 3 if holders == "auto" else 0,
        "are_freed": [True, True],
    }
    assert (gpu_process(run)["holders"] == []) == (holders == "off")


def test_too_many_objects_give_a_partial_answer_that_says_so(tmp_path):
    *rows, remark = run_python(tmp_path, "-c", MANY_OBJECTS).stdout.splitlines()
    assert rows == ["     4.0 MiB  kept[*] (list)"]
    assert remark.startswith("The program has too many objects")


def test_a_deep_graph_can_still_be_freed(tmp_path):
    remarks = run_python(tmp_path, "-c", DEEP_GRAPHS).stdout.splitlines()
    assert ["too deep" in remark for remark in remarks] == [True] * 3


@pytest.mark.parametrize("version", VERSIONS)
def test_a_direct_call_of_the_engine_is_a_backward_pass(tmp_path, version):
    run = run_python(tmp_path, "-c", DIRECT_BACKWARD, version=version)
    during, after = run.stdout.splitlines()
    assert during.startswith("A backward pass was running")
    assert after == "''"


def test_a_variable_that_the_collector_has_frozen(tmp_path):
    assert run_python(tmp_path, "-c", FROZEN).stdout == "     4.0 MiB  history[*] (list in main)\n"


def test_a_leak_of_optimizers_has_a_holder(tmp_path):
    holders = gpu_process(run_python(tmp_path, "-c", KEPT_OPTIMIZERS))["holders"]
    assert holders[0]["path"].startswith("kept[*]")


def test_a_notebook_that_runs_out_of_memory_and_goes_on(tmp_path):
    (packages,) = PYTHON.parents[1].glob(f"lib/python3.{sys.version_info.minor}/site-packages")
    variables = variables_for(tmp_path, env={"GPUSIM_CAPACITY": "2G"})
    variables["PYTHONPATH"] = f"{variables['PYTHONPATH']}:{packages}"
    cells = [
        "%load_ext gpumemtrace\nimport gc, gpumemtrace, torch",
        "def make(mib):\n    return torch.empty(mib << 18, device='cuda')",
        "%%gpumemtrace\nkept = [make(64)]\nmake(32).shape",
        "def train():\n    hoard = make(1024)\n    make(1024)",
        "train()",
        "gpumemtrace.holders()",
        "gpumemtrace.top_sites('pool:torch', 1)",
        "1/0",
        "gc.collect()\nmore = make(1024)",
        "del more\nmake(512).untyped_storage",
        "%reset -f out\nget_ipython().user_ns_hidden.update(_=0, __=0, ___=0)",
        "torch.cuda.memory_allocated()",
    ]
    outputs = [cell["output"] for cell in run_cells(tmp_path, cells, variables)]
    assert outputs[2].splitlines() == [
        "pool:torch: peak 96.0 MiB (+96.0 MiB); net change +64.0 MiB, to 64.0 MiB",
        "Added at the peak:",
        "    64.0 MiB  make (In[2]:2) < <module> (In[3]:2)",
        "    32.0 MiB  make (In[2]:2) < <module> (In[3]:3)",
        "Still held:",
        "    64.0 MiB  make (In[2]:2) < <module> (In[3]:2)",
        f"torch.Size([{8 * MIB}])",
    ]
    assert outputs[4] == "OutOfMemoryError"
    assert outputs[5].splitlines() == [
        "     1.0 GiB  sys.last_traceback (traceback)",
        "    64.0 MiB  kept[*] (list)",
    ]
    assert outputs[6] == "     1.0 GiB  make (In[2]:2) < train (In[4]:2) < <module> (In[5]:1)"
    assert outputs[8] == ""
    assert outputs[11] == str(64 * MIB)
    assert read_report(tmp_path / "run", "--top", 1)["findings"] == []
    assert gpumemtrace("check", tmp_path / "run", "--max-peak", "device=2GiB").returncode == 0
