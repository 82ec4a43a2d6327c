"""The HTML report in headless Chromium, against its programs' own arithmetic."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from scenarios.compare import scenario
from sim.simulator import simulate
from support.browser import chromium, tab
from support.captures import SECOND, Capture, forked_job, tensor_run
from support.formats import (
    AT_END,
    AT_OOM,
    AT_PEAK,
    AWKWARD_BYTES,
    AWKWARD_FILE_SHOWN,
    AWKWARD_FUNCTION_SHOWN,
    AWKWARD_POOL_BYTES,
    AWKWARD_SHOWN,
    IN_ALL,
    LEAK,
    STEPS,
    awkward_function_run,
    awkward_run,
    export,
    in_bytes,
    train,
    train_until_full,
    training_program,
)
from support.harness import MIB, program

PROGRAMS = Path(__file__).parent / "programs"
SITE_ROWS = """(rows) => rows.map((row) => [
    row.querySelector("summary").textContent, row.querySelector("span").title])"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("training"))


@pytest.fixture
def show(browser):
    """show(run directory, *filters) gives its page. A script error or a request fails the test."""
    faults = []

    def open_page(directory, *filters, **options):
        page = tabs.enter_context(tab(browser, viewport={"width": 1280, "height": 900}, **options))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))
        page.goto(export(directory, "html", *filters)[0].as_uri())
        return settled(page)

    with ExitStack() as tabs:
        yield open_page
    assert faults == []


def settled(page):
    page.wait_for_selector("main[aria-busy=false]")
    return page


def held(page):
    """The bytes in the first column of the table of sites, by function."""
    rows = page.eval_on_selector_all("#sites tbody tr", SITE_ROWS)
    sizes = {
        re.sub(r"^[^<]* via ", "", site).split(" ")[0]: int(re.sub(r"[^-\d]", "", size))
        for site, size in rows
    }
    return {name: size for name, size in sizes.items() if size}


def press(page, group, label):
    page.locator(group).get_by_role("button", name=label).click()
    settled(page)


def frames(page):
    """Each frame's share of the flame graph's width, by function."""
    return page.eval_on_selector_all(
        ".frame:not(.root)",
        """(frames) => Object.fromEntries(frames.map((frame) =>
            [frame.ariaLabel.split(" ")[0], parseFloat(frame.style.width) / 100]))""",
    )


def test_table_and_flame_graph_at_each_measure(show, run):
    page = show(run.directory)
    assert "step/backward" in page.inner_text("#sites-title")
    measures = {"At the peak": AT_PEAK, "Still held": AT_END, "Total allocated": IN_ALL}
    for label, expected in measures.items():
        press(page, "#measures", label)
        assert held(page) == in_bytes(expected)
        shares = {name: size / sum(expected.values()) for name, size in expected.items()}
        assert {name: frames(page)[name] for name in shares} == pytest.approx(shares, abs=1e-4)


def test_an_out_of_memory_with_its_marks_and_breakdown(show, tmp_path):
    page = show(train_until_full(tmp_path).directory, "--at", "oom")
    assert re.search(
        r"(?s)asked for 320.0 MiB with 100.0 MiB free.*asked for at attention",
        page.inner_text("#alerts"),
    )
    assert held(page) == in_bytes(AT_OOM)
    for mark in ("line.oom", "line.capacity", "circle.peak"):
        assert page.locator(f"#timeline {mark}").count() == 1
    assert page.locator("#timeline rect[data-path='step/backward']").count() == 2
    lines = dict(text.split("\n") for text in page.locator("#breakdown li").all_inner_texts())
    assert lines["program"] == f"{(sum(AT_OOM.values()) - 512) / 1024:.1f} GiB"
    assert (lines["libnccl"], lines["CUDA context (measured)"]) == ("512.0 MiB", "400.0 MiB")


def test_the_breakdown_carries_the_findings_of_the_text_report(show, tmp_path):
    machine = {
        "spills": 1,
        "nvml": "no-processes",
        "capacity": 400 * MIB,
        "context_bytes": 300 * MIB,
    }
    run = simulate(tmp_path, *scenario("breakdown"), gpu=machine, report="stderr")
    finding = f"At least {320 + 300 - 400}.0 MiB did not fit"
    assert finding in run.stderr and finding in show(run.directory).inner_text("#breakdown")


def test_the_pointer_chooses_a_moment_or_a_range(show, run):
    page = show(run.directory)
    page.focus("#timeline")
    height = page.locator("#timeline circle.peak").bounding_box()["y"] + 60
    _, second, third = (
        step.bounding_box()["x"] for step in page.locator("rect[data-path=step]").all()
    )
    page.mouse.click((second + third) / 2, height)
    moment = held(page)
    assert moment["load_weights"] == AT_END["load_weights"] * MIB
    assert moment["keep_for_logging"] in (LEAK * MIB, 2 * LEAK * MIB)

    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 1, height)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, height)
    page.mouse.up()
    assert page.inner_text("#sites-title").startswith("Gained from ")
    assert held(page) == in_bytes(AT_END)


def test_the_keyboard_reaches_moments_ranges_and_zoom(show, run):
    page = show(run.directory)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "timeline":
            break
    page.keyboard.press("ArrowLeft")
    assert held(page) == in_bytes({name: AT_PEAK[name] for name in AT_PEAK if name != "backward"})
    page.keyboard.press("Shift+End")
    assert held(page) == in_bytes(
        {"keep_for_logging": LEAK, "attention": -8 * 320, "feed_forward": -8 * 192}
    )
    assert frames(page)["keep_for_logging"] == 1
    page.keyboard.press("Enter")
    assert page.locator("rect[data-path=step]").count() == 1
    page.keyboard.press("Enter")
    assert page.locator("rect[data-path=step]").count() == STEPS


def test_the_flame_graph_zooms_and_searches(show, run):
    page = show(run.directory)
    page.fill("#flame-search", "FORWARD")
    assert page.inner_text("#flame-matches").startswith("4.0 GiB matches")
    page.locator(".frame", has_text="load_weights").click()
    assert frames(page) == {"main": 1, "load_weights": 1}
    for key in ("Escape", "ArrowDown", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert frames(page) == {"main": 1, "make_optimizer": 1}


def test_the_flame_graph_keeps_only_the_library_frames_that_tell(show, tmp_path):
    capture = Capture()
    packages, main = "/env/lib/python3.12/site-packages", ("main", "/project/train.py", 9)
    loop = ("train", f"{packages}/trainer/loop.py", 5)
    pool = capture.space("pool", 0, "torch")
    for name, size in (("attention", 3 * MIB), ("embedding", MIB)):
        work = (name, f"{packages}/trainer/model.py", 1)
        pool.change(SECOND, capture.stack(f"{packages}/torch/libc10.so", work, loop, main), size)
    capture.write(tmp_path / "run")
    page = show(tmp_path / "run")
    assert frames(page) == {"main": 1, "attention": 0.75, "embedding": 0.25}
    page.check("#flame-libraries")
    assert frames(page)["train"] == 1


def test_the_table_sorts_filters_and_opens_stacks(show, run):
    page = show(run.directory)
    assert list(held(page)) == sorted(AT_PEAK, key=AT_PEAK.get, reverse=True)
    press(page, "#sites", "Allocated")
    assert list(held(page))[:2] == ["attention", "feed_forward"]
    press(page, "#sites", "Allocated")
    assert next(iter(held(page))) == "collectives_start"
    page.fill("#sites-search", "attention")
    page.click("#sites summary")
    page.wait_for_selector(".stack")
    stack = [line.split(" ")[0] for line in page.locator(".stack li").all_inner_texts()]
    assert stack == ["attention", "forward", "train_step", "main"]


def test_it_switches_between_processes_spaces_and_stackings(show, tmp_path):
    script = f"{training_program()} 1 0; {training_program()} {STEPS} 0; true"
    page = show(simulate(tmp_path, "sh", "-c", script).directory)
    assert held(page) == in_bytes(AT_PEAK)
    press(page, "#stacking", "By owner")
    assert page.locator("#legend li").all_inner_texts() == ["libnccl", "program"]
    page.select_option(
        "#processes",
        index=page.locator("option")
        .all_inner_texts()
        .index(page.locator("option", has_text="training 1 0 (").inner_text()),
    )
    assert "keep_for_logging" not in held(settled(page))
    press(page, "#spaces", "Pinned")
    assert held(page) == {"main": 48 * MIB}


def test_light_and_dark(show, run):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour))) < 128

    page = show(run.directory, color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()


def test_markup_stays_text(show, tmp_path):
    page = show(awkward_run(tmp_path))
    assert page.inner_text("h1") == f"a \\x0a<i>\\xff {AWKWARD_SHOWN}"
    assert held(page) == {"allocate": AWKWARD_POOL_BYTES}
    press(page, "#spaces", "Host")
    assert held(page)["allocate"] == AWKWARD_BYTES
    page.click("#sites summary")
    page.hover("#timeline rect.scope")
    for place in ("#details", "#tooltip"):
        assert AWKWARD_SHOWN in page.inner_text(place)
    for place in ("#sites", "#flame", "#legend"):
        assert AWKWARD_FILE_SHOWN in page.inner_text(place)
    assert page.locator("img, i, b").count() == 0


@pytest.mark.parametrize("events", ["recent", "all"])
def test_sites_beyond_the_page_still_count(show, profile, events):
    """A moment comes from a snapshot without the log, and from a replay with it."""
    many = profile(program(PROGRAMS / "many_sites.c"), 3000, 100, events=events)
    page = show(many.directory, "--top", "2000")
    assert "more is in smaller sites" in page.inner_text("#sites-remark")
    page.locator("#timeline").press("End")
    page.locator("#timeline").press("PageDown")
    if "peak" in page.inner_text("#sites-title"):
        page.keyboard.press("ArrowLeft")
    # 3,000 blocks of 1 to 4,096 bytes.
    (mebibytes,) = re.findall(r"Held at .*: (.*) MiB", page.inner_text("#sites-title"))
    assert float(mebibytes) * MIB == pytest.approx(3000 * 2048, rel=0.1)
    assert ("not on record" in page.inner_text("#sites-remark")) == (events == "recent")


def test_a_process_with_no_memory(show, tmp_path):
    page = show(Capture().write(tmp_path).parent)
    assert "no memory on record" in page.inner_text("#alerts")
    assert page.is_hidden("#resident")


def test_resident_memory_of_a_process_and_of_its_job(show, tmp_path):
    page = show(forked_job(tmp_path))
    assert "peak 400.0 MiB" in page.inner_text("#resident-title")
    assert page.locator("#resident-timeline path.band").count() == 3
    assert "<b>load (app.py:7)" in page.inner_text("#resident-sites")
    assert "live heap 390.0 MiB" in " ".join(page.inner_text("#resident-owners").split())
    job = " ".join(page.inner_text("[aria-label='The job on node']").split())
    assert "peak 1000.0 MiB resident over 3 processes, of a 2.0 GiB limit" in job
    assert "600.0 MiB <b>load (app.py:7) [copied]" in job


def test_a_run_too_large_for_the_page_keeps_its_totals(show, profile):
    """In full, the four processes would take 12 MB."""
    script = f"for i in 1 2 3 4; do {program(PROGRAMS / 'many_sites.c')} 100000 5; done"
    many = profile("sh", "-c", script, events="all", host="exact")
    page = show(many.directory, "--at", "end")
    assert (many.directory.parent / "report.html").stat().st_size < 10_000_000
    assert "more is in smaller sites" in page.inner_text("#sites-remark")
    shown = int(re.sub(r"\D", "", page.locator("#figures .figure").nth(1).get_attribute("title")))
    stdout_buffer_bytes = 1 << 17
    assert 0 <= shown - int(many.stdout.split()[0]) <= stdout_buffer_bytes


def test_a_functions_name_stays_text(show, profile):
    page = show(awkward_function_run(profile))
    for place in ("#sites", "#flame", "#legend"):
        assert AWKWARD_FUNCTION_SHOWN in page.inner_text(place)
    assert page.locator("img").count() == 0


def test_it_opens_where_the_filters_say(show, run):
    events = export(run.directory, "events", "--scope", "forward")[0].read_text().splitlines()
    second_step = f"{(json.loads(events[16])['time_ns'] - 2) / 1e9:.9f}"
    assert held(show(run.directory, "--at", second_step)) == in_bytes(
        AT_END | {"keep_for_logging": LEAK}
    )
    gained = held(show(run.directory, "--since", second_step))
    assert gained == in_bytes({"keep_for_logging": (STEPS - 1) * LEAK})


def test_errors_are_announced_and_listed(show, tmp_path):
    faulty = simulate(tmp_path, *scenario("bad_frees"))
    page = show(faulty.directory)
    kinds = page.locator("[aria-label=Errors] td:first-child").all_inner_texts()
    assert {kind.replace(" ", "_") for kind in kinds} == set(faulty.book["notes"])
    titles = page.locator("#alerts .finding strong").all_text_contents()
    assert {kind.capitalize() for kind in kinds} <= set(titles)


def test_what_was_not_measured_is_not_shown_as_measured(show, tmp_path):
    capture = Capture()
    capture.gpu().change(2 * SECOND, capture.line("load"), MIB)
    capture.add("breakdown", time_ns=2 * SECOND, polled_ns=SECOND, held_bytes=MIB, used_bytes=MIB)
    capture.add("oom", id=1, kind=2, call="cuGraphLaunch", requested_bytes=None, mark=None)
    capture.write(tmp_path / "run")
    text = show(tmp_path / "run").inner_text("body")
    assert "cuGraphLaunch failed" in text
    assert "In use, estimated from an earlier count" in text
    assert "EiB" not in text


def test_tensors_are_browsed_by_layer_beside_their_holders(show, tmp_path):
    name = "<img src=x>"
    tensor_run(odd_name=name).write(tmp_path / "run", status=1)
    page = show(tmp_path / "run", "--space", "pool:torch")
    assert page.inner_text("#tensors-title").endswith("by layer: 60.0 GiB")
    layers = page.locator("#tensors summary")
    names, sizes = (layers.locator(part).all_inner_texts() for part in ("code", ".amount"))
    assert dict(zip(names, sizes, strict=True)) == {
        "layers": "36.0 GiB",
        "4.attn": "20.0 GiB",
        "*.attn": "16.0 GiB",
        name: "24.0 GiB",
    }
    layers.filter(has_text="*.attn").click()
    page.get_by_role("row", name="6.0 GiB 6 [16384, 16384] float32 parameter").wait_for()
    assert f"`{name}[*]` (list in main)" in page.inner_text("#holders")
    press(page, "#moments", "End")
    assert page.inner_text("#tensors") == "Choose the peak, an out-of-memory or the end."
