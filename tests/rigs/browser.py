"""Debian's Chromium, headless, driven by Playwright and audited by axe-core."""

import contextlib
import os
import shutil

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from rigs import PATIENCE_S

SMALL, LARGE = {"width": 800, "height": 480}, {"width": 1920, "height": 1080}
TOUCH_DISPLAY_2, TOUCH_DISPLAY_2_TURNED = {"width": 720, "height": 1280}, {"width": 1280, "height": 720}
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
_ENVIRONMENT = dict(os.environ)  # before a sound rig moves HOME

expect.set_options(timeout=1000 * PATIENCE_S)


@contextlib.contextmanager
def chromium(*flags):
    """A Playwright browser."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path,
            args=["--disable-gpu", "--disable-quic", *flags],
            ignore_default_args=["--hide-scrollbars"],
            env=_ENVIRONMENT,
        )
        yield browser
        browser.close()


@contextlib.contextmanager
def tab(browser):
    """A page on a small touch screen, with a profile of its own. A script's error fails the test."""
    with browser.new_context(viewport=SMALL, has_touch=True) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors, errors


def violations(page):
    """What axe-core finds against WCAG 2.2 AA and its own best practices."""
    found = Axe().run(page, options={"runOnly": RULES, "resultTypes": ["violations"]}).response["violations"]
    return [
        f"{rule['id']}: {node['html']} {node['failureSummary']}" for rule in found for node in rule["nodes"]
    ]
