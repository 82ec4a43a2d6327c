"""Headless Chromium, cut off from every network."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from support.tools import reader, reader_module

PATIENCE_MS = 120_000


@contextmanager
def chromium():
    path = reader("chromium-headless-shell", "chromium", "google-chrome")
    with Path(path).open("rb") as launcher:
        if b"snap" in launcher.read(4096) or Path(path).resolve().name == "snap":
            pytest.skip(f"{path} only starts a snap, which cannot read the tests' files")
    with reader_module("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def tab(browser, **options):
    with browser.new_context(offline=True, service_workers="block", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
