"""The screen as a part of the daemon: a display of the visit, and a server on loopback."""

import errno
import logging
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from voxkiosk.config import Config
from voxkiosk.config.screen import HOST, ScreenSettings
from voxkiosk.errors import ConfigError
from voxkiosk.hardware.panel_protocol import level_percent
from voxkiosk.packs import Pack
from voxkiosk.records import Result
from voxkiosk.screen.guard import guarded
from voxkiosk.screen.scene import scene
from voxkiosk.screen.site import Site
from voxkiosk.staff.app import application as staff_application
from voxkiosk.visit.events import Event, Progress, View
from voxkiosk.visit.onboarding import Welcome
from voxkiosk.worker import STALL_S, Worker

log = logging.getLogger(__name__)

LEVEL_EVERY_S = 0.07
RETRY_S = 1.0
MAX_CONNECTIONS = 32  # a browser opens six
STAFF_S = 300  # the staff page holds no connection, so it counts as a screen for this long


class _Handler(WSGIRequestHandler):
    timeout = 20
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """A staff page's address may name a person."""


class _Server(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS
    timeout = 0

    def __init__(self, port: int) -> None:
        self._places = threading.Semaphore(MAX_CONNECTIONS)
        super().__init__((HOST, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._places.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # browsers drop connections, and leave spares unused
            log.exception("screen: a request failed")


class Screen(Worker):
    def __init__(self, config: Config, menu: Sequence[Pack], post: Callable[[Event | None], None]) -> None:
        assert config.screen
        settings, automatic = config.screen, config.start == "auto"
        self.welcome = _welcome(settings, config.privacy.keep_recordings)
        config.require_a_screen_that_fits()
        self._site = Site(
            settings, _distinct(menu), post, staff_application(config, post), automatic=automatic
        )
        self.welcome = replace(self.welcome, language=self._site.languages[0])
        super().__init__()
        self._settings = settings
        self._post = post
        self._level_at = 0.0

    @property
    def attached(self) -> bool:
        return self._site.events.readers > 0 or not self.at_rest

    @property
    def at_rest(self) -> bool:
        """False while staff are at their page, which a restart would lock."""
        return time.monotonic() - self._site.staff_seen_at > STAFF_S

    def show(self, view: View) -> None:
        self._site.events.tell("scene", self._site.media.linked(scene(view)))

    def show_level(self, progress: Progress) -> None:
        if time.monotonic() - self._level_at >= LEVEL_EVERY_S:
            self._level_at = time.monotonic()
            level = {
                "percent": level_percent(progress.level_db),
                "held_s": progress.held_s,
                "left_s": progress.left_s,
            }
            self._site.events.tell("level", level)

    def show_result(self, result: Result) -> None:
        """What a person may see of a result comes in a view."""

    def work(self) -> None:
        port = self._settings.port
        while not self.stopping:
            try:
                with _Server(port) as server:
                    server.set_app(guarded(self._site, port))
                    self.report(None)
                    log.info("the screen is at %s", self._settings.url)
                    while not self.stopping:
                        if self.wait(STALL_S, server):
                            server.handle_request()
            except OSError as error:
                advice = "; stop what uses it, or set screen.port" if error.errno == errno.EADDRINUSE else ""
                self.report(f"screen: port {port}: {error.strerror}{advice}")
                self.rest(RETRY_S)
        self._site.events.close()


def _welcome(settings: ScreenSettings, keep_recordings: bool) -> Welcome:
    return Welcome(
        settings.identify,
        "built_in" if settings.consent is True else "site" if settings.consent else "none",
        keep_recordings,
        settings.timeout_s,
    )


def _distinct(menu: Sequence[Pack]) -> list[Pack]:
    """`screen.packs` may list the default pack again."""
    by_name: dict[str, Pack] = {}
    for pack in menu:
        if by_name.setdefault(pack.name, pack) != pack:
            raise ConfigError(f"two packs are named {pack.name!r}, so their results could not be told apart")
    return list(by_name.values())
