"""Runs Chromium on the kiosk's page, and on nothing else, for as long as that page lives."""

import os
import select
import shutil
import subprocess
import time

from voxkiosk.config.screen import ScreenSettings
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.hardware.sound_devices import CARD
from voxkiosk.hardware.speakers import speakers
from voxkiosk.screen.address import answering, page_is_lost

FLAGS = (
    "--incognito",
    "--kiosk-printing",  # a print dialog that was left open would keep a report on show past the idle lock
    "--no-first-run",
    "--noerrdialogs",
    "--disable-pinch",
    "--disable-features=OverscrollHistoryNavigation,Translate",
    "--disable-background-networking",
    "--disable-background-timer-throttling",  # the page's pulse must go on while the display sleeps
    "--disable-component-update",
    "--disable-breakpad",
    "--password-store=basic",
)
START_S = 120  # for a slow board to bring up the first page
LOOK_S = 10
QUIT_S = 5


class PageLostError(VoxkioskError):
    """The browser runs, but its page does not."""


def wait_for(settings: ScreenSettings) -> None:
    """A browser that came first would show an error page of its own."""
    while not answering(settings.port):
        time.sleep(0.5)


def sound_flags(speaker: str | None) -> tuple[str, ...]:
    """Chromium would play through ALSA's first card, which on a Pi 5 is an HDMI port."""
    try:
        name = speakers(speaker)[0]
    except OSError:  # the page says so when it has a sound to play
        return ()
    card = CARD.search(name)
    return (f"--alsa-output-device={f'sysdefault:{card[1]}' if card else name}",)


def run_browser(settings: ScreenSettings, flags: tuple[str, ...]) -> int:
    """Gives Chromium's exit status. It never reloads a crashed tab, so it is then closed."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        raise ConfigError("the screen needs Chromium: run systemd/install.sh --screen")
    wait_for(settings)
    # As an app it has no tabs, and the page may refuse every shortcut. The compositor makes it fill the
    # display: with --kiosk as well, Chromium crashes on Wayland.
    browser = subprocess.Popen([program, *FLAGS, *flags, f"--app={settings.url}"])
    try:
        return _watch(browser, settings.port)
    finally:
        browser.terminate()
        if _ended(browser, QUIT_S) is None:
            browser.kill()


def _watch(browser: subprocess.Popen[bytes], port: int) -> int:
    wait_s, was_lost = START_S, False
    while (status := _ended(browser, wait_s)) is None:
        lost = page_is_lost(port)
        if lost and was_lost:  # once may be a daemon that was itself held up
            raise PageLostError("the page has crashed or hangs, so its browser was closed")
        wait_s, was_lost = LOOK_S, lost
    return status


def _ended(browser: subprocess.Popen[bytes], within_s: float) -> int | None:
    """`Popen.wait` would wake twenty times a second."""
    if browser.poll() is None:
        with open(os.pidfd_open(browser.pid), "rb") as process:
            select.select([process], [], [], within_s)
    return browser.poll()
