from pathlib import Path

import pytest

from tests.support.pages import Page
from tests.support.programs import program


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser):
    """Opens a page offline. It may neither fail nor ask for anything."""
    context, events = browser.new_context(offline=True), []

    def open_page(address="", width=1200, height=700):
        tab = context.new_page()
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(Path("f.html").absolute().as_uri() + address, wait_until="commit")
        for event in ("pageerror", "dialog"):
            tab.on(event, events.append)
        tab.on("request", lambda it: it.url.startswith(("blob:", "file:")) or events.append(it))
        return Page(tab)

    yield open_page
    context.close()
    assert events == []
