"""What starts the browser at boot."""

import json
import math
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from rigs import PATIENCE_S, until
from rigs.daemon import VOXKIOSK
from rigs.screen import Person

from voxkiosk.config.screen import ScreenSettings
from voxkiosk.screen import browser as launcher
from voxkiosk.screen import site
from voxkiosk.screen.address import page_is_lost

SYSTEMD = Path(__file__).parents[2] / "systemd"


@pytest.mark.parametrize("check", ["verify --recursive-errors=no", "security --offline=true --threshold=45"])
def test_systemd_accepts_the_unit(check):
    command = ["systemd-analyze", *check.split(), SYSTEMD / "voxkiosk-screen.service"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_launcher_gives_chromium_the_configured_page_which_the_policies_allow(served, tmp_path, sound):
    (tmp_path / "chromium").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "chromium").chmod(0o755)
    command = [VOXKIOSK, "screen", "open", "--config", served.start().folder / "kiosk.toml", "--", "--extra"]
    flags = subprocess.check_output(command, env=os.environ | {"PATH": str(tmp_path)}, text=True).split()
    assert flags[-3:] == ["--alsa-output-device=default", "--extra", f"--app={served.url}"]
    policies = json.loads((SYSTEMD / "chromium-policies.json").read_text())
    assert policies["URLBlocklist"] == ["*"] and served.url.startswith(policies["URLAllowlist"][0] + ":")


def test_a_page_is_lost_once_its_pulse_stops(served, page, monkeypatch):
    now = [0]
    monkeypatch.setattr(site, "time", SimpleNamespace(monotonic=lambda: now[0]))
    page.clock.install()
    page.goto(served.start().url)
    Person(page).at("idle")
    now[0] += site.PULSE_S + 1
    with page.expect_response("**/pulse"):
        page.clock.fast_forward(1000 * site.PULSE_S // 2)
    assert not page_is_lost(served.port)
    page.goto("about:blank")
    now[0] += site.PULSE_S + 1
    assert page_is_lost(served.port)


def test_the_browser_is_closed_when_its_page_is_lost_but_not_while_the_daemon_is_away(
    served, tmp_path, monkeypatch
):
    (tmp_path / "chromium").write_text(f"#!/bin/sh\necho $$ >{tmp_path}/pid\nexec sleep {2 * PATIENCE_S}\n")
    (tmp_path / "chromium").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name in ("START_S", "LOOK_S"):
        monkeypatch.setattr(launcher, name, 0.02)
    monkeypatch.setattr(site, "PULSE_S", math.inf)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(launcher.run_browser, ScreenSettings(port=served.start().port), ())
        pid = until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text().strip())
        served.stop()
        monkeypatch.setattr(site, "PULSE_S", 0)
        time.sleep(0.3)
        assert not running.done()
        served.start()
        assert isinstance(running.exception(PATIENCE_S), launcher.PageLostError)
    assert not Path("/proc", pid).exists()


@pytest.mark.parametrize("locked", [True, False])
def test_only_the_kiosks_own_browser_loses_its_shortcuts(served, page, locked):
    page.add_init_script(f"matchMedia = () => ({{ matches: {json.dumps(not locked)} }})")
    page.goto(served.start().url)
    person = Person(page).at("idle")
    page.evaluate("refused = {}; addEventListener('keydown', (e) => (refused[e.key] = e.defaultPrevented))")
    person.presses("F1").presses("Control+k").presses("Tab")
    assert page.evaluate("[refused.F1, refused.k, refused.Tab]") == [locked, locked, False]
