"""The manual covers what the command offers, and its links lead somewhere."""

import re

from support.harness import ROOT, gpumemtrace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_command_and_setting_is_in_the_man_page_and_the_reference():
    man_page = (ROOT / "docs/gpumemtrace.1").read_text()
    commands = re.findall(r"^  ([a-z]+) ", gpumemtrace("--help").stdout, re.MULTILINE)
    options = re.findall(r"^ .* --([a-z-]+) ", gpumemtrace("run", "--help").stdout, re.MULTILINE)
    assert "report" in commands
    assert "run-id" in options
    for command in commands:
        assert f".B {command}\n" in man_page
    for name in (option.upper().replace("-", "_") for option in options):
        assert f"GPUMEMTRACE_{name}\n" in man_page
        assert f"| `{name}` |" in (ROOT / "docs/settings.md").read_text()


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_to_headings():
    links = [
        (page.parent / file if file else page, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())
    ]
    assert links
    assert [(page, anchor) for page, anchor in links if anchor not in anchors_of(page)] == []
