import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Open a copy of a folder's report, with nothing beside it. No page may complain or fetch."""
    problems, contexts = [], []

    def open_page(folder, width=1280, alone=True, **options):
        path = Path(folder, "report.html").absolute()
        if alone:
            Path("alone").mkdir(exist_ok=True)
            path = Path(shutil.copy(path, "alone")).absolute()
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(viewport=size, has_touch=width < 500, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(str(problem)))
        page.on("request", lambda sent: sent.url.endswith("report.html") or problems.append(sent))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems
