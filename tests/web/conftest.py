import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import PATIENCE_S

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need Debian's package chromium"
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that page throws, or loads anything from elsewhere."""
    faults, pages = [], []

    def open_page(site, **device):
        pages.append(page := browser.new_page(**device))
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((site.url, "data:")) or faults.append(sent.url))
        page.goto(site.url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
