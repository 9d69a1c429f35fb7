"""A person at the kiosk's screen: what they see, press and say."""

import os
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from rigs import until
from rigs.browser import LARGE, SMALL, TOUCH_DISPLAY_2, TOUCH_DISPLAY_2_TURNED, violations
from rigs.daemon import Daemon
from rigs.voices import hum, silence
from voxkiosk.screen.address import answering, free_port

DOUBLE_PRESS_MS = 400
PORTRAIT = {"width": 480, "height": 800}

# Whatever is cut off, or lies outside the window. Boxes that scroll or end in an ellipsis are meant to.
_OVERFLOWING = """() => [...document.querySelectorAll("body, body *")].filter((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const outside = Math.min(left, top, innerWidth - right, innerHeight - bottom) < -1;
    const wide = element.matches(".fitted, button") && element.scrollWidth > element.clientWidth + 1;
    return wide || (outside && !element.parentElement.closest(".fitted, .choices, .understood"));
}).map((element) => element.outerHTML.slice(0, 80))"""


class ScreenDaemon(Daemon):
    def __init__(self, folder, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        super().__init__(folder, screen__port=self.port, **settings)

    def start(self, *replay):
        super().start(*replay)
        until(lambda: self.process.poll() is not None or answering(self.port), "the screen's server")
        assert self.process.poll() is None, self.log()
        return self

    def stored(self, kind=None):
        return [record for record in super().stored() if kind in (None, record.kind)]


class Person:
    def __init__(self, page, sound=None):
        self.page, self._sound, self._player = page, sound, None

    def at(self, name):
        expect(self.page.locator("body")).to_have_attribute("data-page", name)
        return self

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text)
        return self

    def taps(self, *names):
        for name in names:
            self.page.get_by_role("button", name=name, exact=True).tap()
        return self

    def presses(self, *keys):
        for key in keys:
            self.page.wait_for_timeout(0 if key == "Tab" else DOUBLE_PRESS_MS)
            self.page.keyboard.press(key)
        return self

    def scans(self, text, end=("Enter",)):
        """Each key bears the time at which a scanner would have sent it, however busy this machine is."""
        device, at = self.page.context.new_cdp_session(self.page), self.page.evaluate("Date.now()") / 1000
        for count, key in enumerate([*text, *end]):
            typed = {"Enter": "\r", "Tab": ""}.get(key, key)
            for kind, sent in (("keyDown", typed), ("keyUp", "")):
                event = {"type": kind, "key": key, "text": sent, "timestamp": at + 0.005 * count}
                device.send("Input.dispatchKeyEvent", event)
        device.detach()
        return self

    def says(self, samples):
        if self._player:
            self._player.kill()
        self.sees("Speak now")
        self._player = self._sound.play(np.concatenate([hum(0.4, -50), samples, silence(0.1)]))
        return self

    def everything(self):
        """All that the document holds, seen or not."""
        values = self.page.evaluate("[...document.querySelectorAll('input')].map((field) => field.value)")
        return self.page.content() + " ".join(values)

    def audit(self, name):
        """Checks the layout at five sizes, and WCAG. With SCREENSHOTS set, it saves pictures there."""
        self.fits(name, LARGE, TOUCH_DISPLAY_2, TOUCH_DISPLAY_2_TURNED, PORTRAIT, SMALL)
        assert not (found := violations(self.page)), (name, found)
        return self

    def fits(self, name, *sizes):
        for size in sizes:
            self.page.set_viewport_size(size)
            self.page.evaluate("new Promise(requestAnimationFrame)")
            self.picture(f"{name}-{size['width']}")
            assert not (cut := self.page.evaluate(_OVERFLOWING)), (name, size, cut)
        return self

    def picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"))
        return self
