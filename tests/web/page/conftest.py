"""The page in a real browser, and a user's ways with it."""

import io
import shutil
import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"
expect.set_options(timeout=30_000)


class User:
    def __init__(self, page):
        self.page = page

    def button(self, name):
        """In the dialog, if one is open."""
        reach = self.page.locator("dialog[open], #page:not(:has(dialog[open]))")
        return reach.get_by_role("button", name=name, exact=isinstance(name, str))

    def click(self, *names):
        for name in names:
            self.button(name).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def go(self, view):
        self.page.get_by_role("link", name=view).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def choose(self, button, *files):
        with self.page.expect_file_chooser() as choosing:
            self.click(button)
        choosing.value.set_files(files)

    def search(self, *files):
        self.go("Search")
        self.choose("Choose photos or a clip", *files)

    def needs_chromium(self, why):
        if self.page.context.browser.browser_type.name != "chromium":
            pytest.skip(f"only Chromium {why}")

    def drop(self, *paths):
        """Files or folders, dragged in from the desktop and let go just as they reach another element."""
        self.needs_chromium("can be sent a drag from outside")
        expect(self.page.get_by_role("navigation")).to_be_visible()
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind, at in ("dragEnter", 20), ("dragOver", 20), ("drop", 300):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": at, "y": at, "data": data})

    def drag(self, start, end):
        """Between two points, in shares of the photo."""
        x, y, width, height = self.page.locator(".canvas").bounding_box().values()
        self.page.mouse.move(x + start[0] * width, y + start[1] * height)
        self.page.mouse.down()
        self.page.mouse.move(x + end[0] * width, y + end[1] * height, steps=3)
        self.page.mouse.up()

    def until(self, read, wanted):
        """The page answers first, and tells the gallery afterwards."""
        deadline = time.monotonic() + 30
        while read() != wanted and time.monotonic() < deadline:
            self.page.wait_for_timeout(50)
        assert read() == wanted

    def barriers(self):
        found = Axe().run(self.page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        return [(each["id"], node["html"]) for each in serious for node in each["nodes"]]

    @staticmethod
    def file(image, name):
        image.save(content := io.BytesIO(), "PNG")
        return {"name": name, "mimeType": "image/png", "buffer": content.getvalue()}


@pytest.fixture(scope="module")
def browser(pytestconfig):
    program = pytestconfig.getoption("browser")
    if not (path := shutil.which(program)):
        pytest.skip(f"needs {program} on PATH")
    with sync_playwright() as playwright:
        if "firefox" in program:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)
        else:
            flags = ["--no-first-run", *(f"--disable-{each}" for each in QUIET)]
            yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser, server):
    """It must not fail, break its content policy, or ask anything of another server."""
    faults, asked = [], []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(f"{server.url}/#token={server.token}")
        yield page
    assert not faults
    assert not [url for url in asked if not url.startswith((server.url, "blob:", "data:"))]


@pytest.fixture
def user(page):
    return User(page)
