"""Tensors and holders in text and JSON, from a capture whose figures the test chose."""

import re

from support.captures import SECOND, tensor_run
from support.harness import GIB, find_space, read_report, text_report


def tensor_rows(text):
    return re.findall(r"^ +([\d.]+) GiB +\d+%  (\d+ x .*)", text, re.MULTILINE)


def test_equal_layers_and_changing_shapes_fold_and_one_that_stands_out_does_not(tmp_path):
    tensor_run().write(tmp_path, status=1)
    text = text_report(tmp_path)
    assert tensor_rows(text) == [
        ("20.0", "20 x [16384, 16384] float32 activation in layers.4.attn"),
        ("14.0", "14 x [16384, 16384] float32 parameter in head"),
        ("10.0", "4 x [*, 8, 67108864] bfloat16 activation in head"),
        ("10.0", "10 x [16384, 16384] float32 activation in layers.*.attn"),
        ("6.0", "6 x [16384, 16384] float32 parameter in layers.*.attn"),
    ]
    assert "By category: parameter 20.0 GiB; inferred: activation 40.0 GiB" in text
    assert "asked for 8.0 GiB ([2, 1073741824] float32)" in text
    assert "30.0 GiB  60%  `head[*]` (list in main), through autograd graphs\n" in text
    assert "20.0 GiB  40%  no path that was found\n" in text


def test_json_has_each_layer_and_points_to_its_site(tmp_path):
    tensor_run(odd_name='a"\n\x1b').write(tmp_path, status=1)
    (process,) = read_report(tmp_path)["processes"]
    space = find_space(process, "pool", 0, "torch")
    first, second, *_ = space["tensors"]
    assert space["sites"][first.pop("site")]["stack"][0]["function"] == "softmax"
    assert first == {
        "layer": "layers.4.attn",
        "shape": [16384, 16384],
        "dtype": "float32",
        "category": "activation",
        "inferred": True,
        "bytes": 20 * GIB,
        "blocks": 20,
    }
    assert (second["layer"], second["inferred"], len(space["tensors"])) == ('a"\n\x1b', False, 17)
    assert [(h["path"], h["bytes"], h["time_ns"]) for h in process["holders"]] == [
        ('a"\n\x1b[*]', 30 * GIB, 9 * SECOND),
        ("(unexplained)", 20 * GIB, 9 * SECOND),
    ]
    assert "\x1b" not in text_report(tmp_path)
    (process,) = read_report(tmp_path, "--at", "oom")["processes"]
    space = find_space(process, "pool", 0, "torch")
    assert (space["tensors"], space["tensors_time_ns"]) == ([], None)


def test_a_list_that_is_older_than_the_peak_says_so_and_gives_no_categories(tmp_path):
    tensor_run(listed_ns=3 * SECOND, listed_gib=-10).write(tmp_path, status=None)
    text = text_report(tmp_path)
    assert "The largest tensors at 3.0s, when they were last listed and held 50.0 GiB" in text
    assert "By category (inferred): parameter 20.0 GiB, activation 40.0 GiB" in text
