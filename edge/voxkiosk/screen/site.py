"""The WSGI application: the page's files, its events, its presses, and the staff page."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, Literal
from wsgiref.types import StartResponse, WSGIEnvironment
from wsgiref.util import shift_path_info

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from voxkiosk.config.screen import ScreenSettings
from voxkiosk.packs import Pack
from voxkiosk.records import Age
from voxkiosk.screen.events import EventStream, event
from voxkiosk.screen.guard import reply
from voxkiosk.screen.media import Media
from voxkiosk.screen.scene import menu_entry
from voxkiosk.screen.translations import load_languages
from voxkiosk.settings_file import first_fault
from voxkiosk.staff.app import StaffApplication
from voxkiosk.tasks import kinds
from voxkiosk.tasks.base import Entry
from voxkiosk.visit.events import Button, Event, Identified, LanguageChosen, Pressed

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
MAX_ID_LENGTH = 128
PULSE_S = 25  # a page sends one every 10 s
STAFF_PULSE_S = 180  # it sends none while a long report is loaded, laid out or printed


class Action(BaseModel):
    # pydantic would keep each id that it parses in a cache.
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, cache_strings="none")

    do: Literal[
        "start",
        "repeat",
        "skip",
        "cancel",
        "consent",
        "stay",
        "choose",
        "identify",
        "back",
        "select",
        "discard",
        "enter",
        "age",
        "language",
    ]
    step: int = 0
    pack: Annotated[int, Field(ge=0)] | None = None
    """Its position in the menu."""
    id: Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)] | None = None
    labels: Annotated[tuple[str, ...], Field(max_length=500)] = ()
    value: Annotated[str, Field(max_length=30)] | None = None
    age: Literal["14_or_over", "under_14"] | None = None
    language: str | None = None

    @field_validator("id")
    @classmethod
    def _printable(cls, person_id: str | None) -> str | None:
        if person_id and not person_id.isprintable():
            raise ValueError("holds a control character")
        return person_id


class Site:
    def __init__(
        self,
        settings: ScreenSettings,
        menu: Sequence[Pack],
        post: Callable[[Event], None],
        staff: StaffApplication | None,
        *,
        automatic: bool,
    ) -> None:
        self.events = EventStream()
        self.staff_seen_at = -math.inf
        self._pulse_at = time.monotonic()
        self._settings = settings
        self._menu = menu
        self._post = post
        self._staff = staff
        # Held in memory, so that an upgrade on the disk never serves a new page from an old daemon.
        self._files = {
            f"/{path.relative_to(PAGE)}": (TYPES[path.suffix], path.read_bytes())
            for path in sorted(PAGE.rglob("*"))
            if path.suffix in TYPES
        }
        views = sorted({kind.view for kind in kinds().values()})
        index = "".join(f'export * as {view} from "./tasks/{view}.js";\n' for view in views)
        self._files["/tasks.js"] = TYPES[".js"], index.encode()
        self._files["/"] = self._files["/index.html"]
        languages = load_languages(settings)
        self.languages = [language["code"] for language in languages]
        self.media = Media()
        kiosk = {
            "edition": hashlib.sha256(b"".join(body for _, body in self._files.values())).hexdigest()[:16],
            "languages": languages,
            "menus": {code: [menu_entry(pack, code) for pack in menu] for code in self.languages},
            "identify": settings.identify,
            "max_id_length": MAX_ID_LENGTH,
            "vowel_s": settings.vowel_s,
            "rotate": settings.rotate,
            "staff": staff is not None,
            "automatic": automatic,
        }
        self._greeting = event("kiosk", kiosk)

    def __call__(self, request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        method, path = request["REQUEST_METHOD"], request["PATH_INFO"]
        if self._staff and path == "/staff":
            return reply(start, HTTPStatus.SEE_OTHER, "", ("Location", "/staff/"))
        if self._staff and path.startswith("/staff/"):
            self.staff_seen_at = self._pulse_at = time.monotonic()
            shift_path_info(request)
            return self._staff(request, start)
        if self._staff and path in ("/", "/index.html", "/events"):
            self._staff.lock()  # or Back would show the next person what staff were looking at
        if (method, path) == ("POST", "/pulse"):
            self._pulse_at = time.monotonic()
            return reply(start, HTTPStatus.ACCEPTED)
        if (method, path) == ("GET", "/pulse"):
            limit_s = PULSE_S if self.staff_seen_at == -math.inf else STAFF_PULSE_S
            return reply(
                start, HTTPStatus.OK, "lost" if time.monotonic() - self._pulse_at > limit_s else "alive"
            )
        if (method, path) == ("POST", "/act"):
            return self._act(request, start)
        if (method, path) == ("GET", "/events"):
            self.staff_seen_at = -math.inf  # the browser is back from the staff page
            start("200 OK", [("Content-Type", "text/event-stream")])
            return self.events.read(self._greeting)
        if method == "GET" and path in self._files:
            kind, body = self._files[path]
            start("200 OK", [("Content-Type", f"{kind}; charset=utf-8")])
            return [body]
        if method == "GET" and (found := self.media.read(path)):
            start("200 OK", [("Content-Type", found[0])])
            return [found[1]]
        # A locked browser has no back button.
        return reply(start, HTTPStatus.NOT_FOUND, "There is no such page.", ("Refresh", "3; url=/"))

    def _act(self, request: WSGIEnvironment, start: StartResponse) -> list[bytes]:
        try:
            action = Action.model_validate_json(
                request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
            )
            self._post(self._event(action))
        except ValidationError as error:
            return reply(start, HTTPStatus.BAD_REQUEST, first_fault(error))
        except ValueError as error:
            return reply(start, HTTPStatus.BAD_REQUEST, str(error))
        return reply(start, HTTPStatus.ACCEPTED)

    def _event(self, action: Action) -> Event:
        match action.do:
            case "identify" if action.id and self._settings.identify != "never":
                return Identified(action.id)
            case "identify":
                raise ValueError("no id was given, or this kiosk takes none")
            case "choose" if action.pack is not None and action.pack < len(self._menu):
                return Pressed(action.step, self._menu[action.pack])
            case "choose":
                raise ValueError("the menu has no such pack")
            case "language" if action.language in self.languages:
                return LanguageChosen(action.language or "")
            case "language":
                raise ValueError("the screen offers no such language")
            case "age" if action.age:
                return Pressed(action.step, Age(group=action.age, source="person"))
            case "age":
                raise ValueError("no age was given")
            case "enter" | "select":
                return Pressed(action.step, Entry(action.labels, action.value, action.do == "enter"))
        return Pressed(action.step, None if action.do == "stay" else Button(action.do))
