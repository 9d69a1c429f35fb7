"""`screen.rotate` on a portrait display, by touches at the display's own points."""

import pytest
from playwright.sync_api import expect
from rigs import until
from rigs.browser import TOUCH_DISPLAY_2
from rigs.screen import Person

from voxkiosk.staff.passphrase import Passphrase
from voxkiosk.visit.events import Button, Identified

WIDTH, HEIGHT = TOUCH_DISPLAY_2.values()
ON_DISPLAY = {
    90: lambda x, y: (WIDTH - y, x),
    180: lambda x, y: (WIDTH - x, HEIGHT - y),
    270: lambda x, y: (y, HEIGHT - x),
}
CENTRE = """async (element) => {
    await Promise.all(element.getAnimations().map((animation) => animation.finished));
    const box = element.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def touch(page, degrees, locator):
    expect(page.locator("iframe")).to_have_attribute("data-rotate", str(degrees))
    page.touchscreen.tap(*ON_DISPLAY[degrees](*locator.evaluate(CENTRE)))


@pytest.fixture
def frame(served, page):
    (served.folder / "credentials").mkdir()
    (served.folder / "credentials/staff-passphrase").write_text(Passphrase.new("a long passphrase").stored)
    page.set_viewport_size(TOUCH_DISPLAY_2)
    page.goto(served.start("rotate = 90").url)
    return page.frame_locator("iframe")


def test_touches_and_scans_reach_the_turned_page_and_it_follows_a_new_setting(served, page, frame):
    touch(page, 90, frame.get_by_role("button", name="Start"))
    assert served.next_event().choice == Button.START
    assert frame.locator("body").evaluate("() => [innerWidth, innerHeight]") == [HEIGHT, WIDTH]
    Person(page).scans("PAT-7431")
    until(lambda: served.next_event() == Identified("PAT-7431"))
    for degrees in (180, 270):
        served.stop()
        served.start(f"rotate = {degrees}")
        touch(page, degrees, frame.get_by_role("button", name="Start"))
        until(lambda: getattr(served.next_event(), "choice", None) == Button.START)
    touch(page, 270, frame.get_by_role("link", name="Staff"))
    expect(frame.get_by_label("Passphrase")).to_be_visible()
    expect(page.locator("iframe")).to_have_attribute("data-rotate", "270")
