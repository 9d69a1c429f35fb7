"""Checks what a person works the kiosk with: the panel and the screen."""

import os
import socket
import time

from voxkiosk.config import Config
from voxkiosk.config.screen import HOST
from voxkiosk.daemon import preflight
from voxkiosk.doctor.content import active_content
from voxkiosk.doctor.finding import Check
from voxkiosk.hardware.panel import SILENT_S, Panel
from voxkiosk.storage import state_dir


def check_panel(config: Config) -> Check:
    if not config.panel:
        return Check("skipped", "none is configured")
    if state_dir.in_use(config.state_dir):
        return Check("skipped", "the daemon has the port; `systemctl status voxkiosk` shows its faults")
    panel, deadline = Panel(config.panel, lambda event: None), time.monotonic() + 2 * SILENT_S
    with panel:
        while not panel.connected:
            if panel.fault or time.monotonic() > deadline:
                raise OSError((panel.fault or "no answer").removeprefix("panel: "))
            time.sleep(0.05)
    return Check("ok", f"{config.panel.port} answers")


def check_screen(config: Config) -> Check:
    if not (settings := config.screen):
        return Check("skipped", "none is configured")
    from voxkiosk.screen.address import answering

    preflight.check_screen(config, active_content(config).menu())
    if answering(settings.port):
        return Check("ok", f"{settings.url} answers")
    try:
        socket.create_server((HOST, settings.port)).close()
    except OSError as error:
        fix = "Stop the program that has the port, or set `port` under [screen]."
        return Check("failed", f"port {settings.port}: {os.strerror(error.errno or 0)}", fix)
    return Check("ok", f"{settings.url} is free for the daemon")
