"""The staff page on the kiosk's server, by touch alone. SCREENSHOTS names a folder for pictures."""

import contextlib
import os
import subprocess
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect
from rigs import until
from rigs.browser import LARGE, SMALL, TOUCH_DISPLAY_2, TOUCH_DISPLAY_2_TURNED, chromium, tab, violations
from rigs.records import REFUSAL, answer, assessment, run, visit

from voxkiosk.config import load_config
from voxkiosk.daemon.engines import sample_take
from voxkiosk.packs import load_pack
from voxkiosk.screen.address import answering, free_port
from voxkiosk.screen.server import Screen
from voxkiosk.staff.sessions import FREE_ATTEMPTS
from voxkiosk.storage import recordings
from voxkiosk.storage.archive import Selection

PHRASE = "green door"
SMALL_TARGETS = """[...document.querySelectorAll("a, button, .choice, input[data-keypad]")]
    .filter((e) => Math.min(e.offsetWidth, e.offsetHeight) < 44).map((e) => e.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def kiosk(store, browser):
    for weeks, grade in ((6, 2.2), (3, 1.9), (0, 1.1)):
        then = datetime.now(UTC) - timedelta(weeks=weeks)
        last = visit(store, "pt-1", assessment(grade, 14 - 4 * grade), answer("no", "smoking"), time=then)
        visit(store, "s-1", answer("yes", "experience", expected="yes"), time=then, clock_synced=bool(weeks))
    takes = [sample_take(question) for question in load_pack("clinic").questions[:2]]
    recordings.keep(Path("state"), next(store.select(Selection(visit=last))).record, takes, "site")
    visit(store, None, REFUSAL, outcome="abandoned")
    run("staff passphrase", input=PHRASE)

    @contextlib.contextmanager
    def opened(idle_s=3600):
        with open("kiosk.toml", "a") as settings:
            settings.write(
                f'[screen]\nport = {free_port()}\n[staff]\nidle_s = {idle_s}\ndrives = "/nowhere"\n'
            )
        config = load_config(Path("kiosk.toml"))
        with Screen(config, [load_pack("clinic")], lambda event: None), tab(browser) as page:
            until(lambda: answering(config.screen.port))
            page.goto(f"{config.screen.url.rstrip('/')}/staff/")
            yield page

    return opened


def press(page, name):
    page.locator("a, button, label").filter(has_text=name).first.tap()


def touch_type(page, text):
    for key in text:
        page.locator(".keypad").get_by_role("button", name="Space" if key == " " else key, exact=True).tap()


def unlock(page, phrase=PHRASE):
    page.get_by_label("Passphrase").fill(phrase)
    with page.expect_navigation():
        press(page, "Unlock")


def inspect(page, name, text, *, fits=False):
    expect(page.locator("main")).to_contain_text(text)
    page.wait_for_load_state()
    for size in (LARGE, TOUCH_DISPLAY_2, TOUCH_DISPLAY_2_TURNED, SMALL):
        page.set_viewport_size(size)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/staff-{name}-{size['width']}.png")
        root = page.evaluate(
            "(({scrollWidth, scrollHeight}) => [scrollWidth, scrollHeight])(document.documentElement)"
        )
        assert root[0] <= size["width"] and (root[1] <= size["height"] or not fits), name
    assert not violations(page) and not page.evaluate(SMALL_TARGETS), name


def test_every_state_works_by_touch_fits_and_meets_wcag_aa(kiosk):
    with kiosk() as page:
        inspect(page, "unlock", "Passphrase", fits=True)
        unlock(page, "wrong")
        inspect(page, "wrong", "That passphrase is wrong", fits=True)
        touch_type(page, PHRASE)
        press(page, "Unlock")
        page.set_viewport_size({"width": 480, "height": 800})
        expect(page.get_by_role("link", name="Report of PT-1")).to_be_in_viewport()
        inspect(page, "today", "3 visits")
        press(page, "Report of PT-1")
        inspect(page, "report", "Trend over 3 visits")
        page.evaluate("() => { window.print = () => (window.printed = true) }")
        press(page, "Print")
        assert page.evaluate("window.printed")
        page.pdf(path="report.pdf", format="Letter")
        sheets = subprocess.run(
            ["pdftotext", "report.pdf", "-"], capture_output=True, text=True
        ).stdout.split("\f")
        assert len(sheets) == 3 and "Spectra" in sheets[0] and "PT-1" in sheets[1] and "Lock" not in sheets[0]

        press(page, "This person")
        inspect(page, "person", "PT-1: 3 visits")
        press(page, "Export these")
        inspect(page, "export", "this person", fits=True)
        press(page, "FHIR")
        press(page, "Save to a USB stick")
        inspect(page, "no-stick", "No USB stick", fits=True)
        with page.expect_download() as download:
            press(page, "Download")
        assert Path(download.value.path()).read_text().count('"Observation"') == 3
        press(page, "Class report")
        inspect(page, "class-form", "Period", fits=True)
        press(page, "All")
        press(page, "Show the report")
        inspect(page, "class", "S-1: 3 visits")
        press(page, "Visits")
        press(page, "Day before")
        inspect(page, "empty", "No visit is stored", fits=True)
        press(page, "Other days")
        inspect(page, "days", "Which days", fits=True)
        page.get_by_label("From").fill(str(date.today() - timedelta(weeks=4)))
        press(page, "Show these days")
        inspect(page, "range", "2 visits")
        press(page, "Export these")
        inspect(page, "export-range", "These days", fits=True)
        press(page, "More")
        inspect(page, "more", "More", fits=True)
        press(page, "Find a person")
        inspect(page, "find", "Type or scan", fits=True)
        touch_type(page, "pt-")
        page.get_by_role("button", name="Digits").tap()
        touch_type(page, "1")
        page.get_by_role("button", name="Find").tap()
        press(page, "Erase")
        inspect(page, "erase", "This cannot be undone", fits=True)
        press(page, "Yes, erase 3 visits")
        inspect(page, "erased", "9 results and 2 recordings", fits=True)

        entrance = page.url.rsplit("/", 1)[0] + "/"
        press(page, "Lock")
        page.wait_for_url(entrance.removesuffix("staff/"))
        page.goto(entrance)
        for _ in range(FREE_ATTEMPTS):
            unlock(page, "wrong")
        inspect(page, "wait", "Too many wrong attempts", fits=True)


def test_an_alert_a_rating_and_a_mark_are_dealt_with_by_touch(kiosk, store):
    blood = answer("yes", "blood", alert=True, prompt="Have you coughed up blood in the last month?")
    visit(store, "pt-2", assessment(), blood)
    with kiosk() as page:
        unlock(page)
        inspect(page, "alert", "coughed up blood")
        press(page, "Report of PT-2")
        inspect(page, "alert-report", "Not yet acknowledged")
        press(page, "Acknowledge")
        expect(page.locator("main")).to_contain_text("Alert, acknowledged")
        press(page, "Enter your own GRBAS")
        inspect(page, "rate", "Your GRBAS for PT-2")
        for choice in ("Grade 2", "Strain 1"):
            page.get_by_label(choice).tap()
        touch_type(page, "jk")
        press(page, "Save")
        expect(page.locator("main")).to_contain_text("JK G2")
        press(page, "Visits")
        press(page, "Report of S-1")
        press(page, "Correct marks")
        inspect(page, "marks", "1 of 1 right", fits=True)
        press(page, "Wrong")
        expect(page.locator("main")).to_contain_text("0 of 1 right")
        press(page, "More")
        press(page, "Back up")
        inspect(page, "backup", "write it down", fits=True)


def test_the_kiosks_own_browser_says_what_became_of_a_print(kiosk, tmp_path, monkeypatch):
    """The stand-in's lines are those of CUPS 2.4."""
    said = {
        "no system default destination": "No printer is set up",
        "ward not accepting requests since Sat Jan  2 -": "ward takes no jobs",
        "printer ward disabled since Sat Jan  2 -": "ward is stopped",
        "": "Sent to the printer",
    }
    ready = ["system default destination: ward", "ward accepting requests since", "printer ward is idle."]
    (tmp_path / "lpstat").write_text(f'#!/bin/sh\ncat "{tmp_path}/lpstat$1"\n')
    (tmp_path / "lpstat").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with kiosk() as page:
        page.add_init_script("matchMedia = () => ({}); window.prints = 0; print = () => prints++")
        unlock(page)
        press(page, "Report of PT-1")
        page.wait_for_url("**/report*")
        for faulty, (fault, message) in enumerate(said.items()):
            for number, (option, line) in enumerate(zip("dap", ready, strict=True)):
                (tmp_path / f"lpstat-{option}").write_text(fault if number == faulty else line)
            press(page, "Print")
            expect(page.get_by_role("status")).to_contain_text(message)
            assert page.evaluate("prints") == (not fault)
            if not faulty:
                inspect(page, "no-printer", "PT-1")
        page.reload()
        asked = []
        page.on("request", lambda request: request.url.endswith("/printer") and asked.append(request))
        page.get_by_role("button", name="Print").dblclick()
        expect(page.get_by_role("status")).to_contain_text("Sent to the printer")
        assert (len(asked), page.evaluate("prints")) == (1, 1)


def scan(page, text):
    """With time stamps 5 ms apart, however busy the machine is."""
    session, start = page.context.new_cdp_session(page), time.time()
    for number, key in enumerate([*text, "Enter"]):
        typed = {"text": "\r", "windowsVirtualKeyCode": 13} if key == "Enter" else {"text": key}
        stamp = start + 0.005 * number
        session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "timestamp": stamp, **typed})


def test_a_scan_opens_nobodys_results_and_keeps_no_page_open(kiosk):
    with kiosk() as page:
        page.clock.install()
        home = page.url.removesuffix("staff/")
        unlock(page)
        with page.expect_navigation():
            press(page, "Find a person")
        field = page.get_by_label("Type or scan")
        expect(field).to_be_focused()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)
        touch_type(page, "x")
        for card in ("nobody-7", "pt-1"):
            scan(page, card)
            expect(field).to_have_value(card)
        assert page.url.endswith("/find")
        page.get_by_role("button", name="Find").tap()
        expect(page.locator("main")).to_contain_text("PT-1: 3 visits")
        page.wait_for_load_state()
        page.clock.fast_forward(15_000)
        scan(page, "s-100")
        page.clock.fast_forward(15_000)
        scan(page, "s-100")
        page.wait_for_url(home)


def test_going_to_the_public_page_ends_the_session(kiosk):
    with kiosk() as page:
        home = page.url.removesuffix("staff/")
        unlock(page)
        press(page, "Report of PT-1")
        expect(page.locator("main")).to_contain_text("Trend over")
        page.goto(home)
        page.go_back()
        expect(page.locator("body")).to_contain_text("Passphrase")
        assert "PT-1" not in page.content()


def test_a_touched_page_stays_and_an_idle_one_goes_for_good(kiosk):
    with kiosk(idle_s=3600) as page:
        page.clock.install()
        page.reload()
        home = page.url.removesuffix("staff/")
        unlock(page)
        press(page, "Report of PT-1")
        expect(page.locator("main")).to_contain_text("PT-1")
        page.wait_for_load_state()
        page.clock.fast_forward(3_590_000)
        expect(page.get_by_role("alert")).to_contain_text("about to close")
        with page.expect_response("**/awake") as told:
            page.locator("h1").tap()
        assert told.value.status == 204
        page.clock.fast_forward(3_000_000)
        expect(page.locator("main")).to_contain_text("PT-1")
        page.clock.fast_forward(700_000)
        page.wait_for_url(home)
        page.go_back()
        expect(page.locator("body")).to_contain_text("Passphrase")
        assert "PT-1" not in page.content()
