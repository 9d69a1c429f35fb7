"""The serial panel's line protocol, as docs/reference/serial.md gives it."""

import re
import unicodedata

from pydantic import BaseModel

from voxkiosk.answers.result import Tag
from voxkiosk.measures.capacity.summary import VocalCapacity
from voxkiosk.questionnaires import Total
from voxkiosk.records import VisitEnd, kind_of
from voxkiosk.tasks.base import TaskResult
from voxkiosk.visit.events import Button, Identified, View
from voxkiosk.voice.result import Assessment, Rejection

VERSION = 1
MAX_LINE_BYTES = 240
STALE_S = 2.0  # the start of a line whose end takes longer is dropped
LEVEL_RANGE_DB = 70

_ID = re.compile(r"[!-~]{1,128}")  # no space, so that a cut-off line joined to the next is no id
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


class LineReader:
    """Cuts a byte stream into lines, and drops what is too long, too slow or not text."""

    def __init__(self) -> None:
        self._partial = b""
        self._heard_at = 0.0

    def push(self, data: bytes, now: float) -> list[str]:
        begun = self._partial if now - self._heard_at < STALE_S else b""
        *lines, partial = re.split(rb"[\r\n]", begun + data)
        self._partial, self._heard_at = partial[: MAX_LINE_BYTES + 1], now
        return [line.decode().strip() for line in lines if 0 < len(line) <= MAX_LINE_BYTES and line.isascii()]


def event_of(line: str) -> Button | Identified | None:
    word, _, rest = line.partition(" ")
    if word.upper() == "ID" and _ID.fullmatch(rest.strip()):
        return Identified(rest.strip())
    return Button.__members__.get(line.upper())


def line(word: str, *fields: object) -> bytes:
    """Printable ASCII on one line, whatever a pack's text holds."""
    text = " ".join(map(str, (word, *fields))).translate(_PUNCTUATION)
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    printable = "".join(c if c.isprintable() else " " for c in letters)
    return " ".join(printable.split()).encode("ascii", "replace")[:MAX_LINE_BYTES] + b"\n"


def view_lines(view: View) -> bytes:
    """The state comes last: with `listening`, the prompt is already on show."""
    prompt = (_token(view.question.id), view.question.prompt) if view.question else ()
    return line("PROMPT", *prompt) + line("NOTICE", view.notice or "") + line("STATE", view.state)


def level_percent(level_db: float) -> int:
    return max(0, min(100, round(100 + 100 * level_db / LEVEL_RANGE_DB)))


def level_line(level_db: float) -> bytes:
    return line("LEVEL", level_percent(level_db))


def result_line(result: BaseModel) -> bytes:
    match result:
        case Tag():
            alert = line("ALERT", _token(result.question)) if result.alert else b""
            return alert + line("RESULT answer", _token(result.question), _token(result.label))
        case Total():
            return line("RESULT total", _token(result.questionnaire), result.brief())
        case VocalCapacity():
            return line("RESULT capacity", result.brief())
        case Assessment(grade=None):
            return line("RESULT measured")
        case Assessment():
            return line("RESULT grade", result.grade)
        case VisitEnd():
            return line("RESULT visit", result.outcome)
        case Rejection():
            return line("RESULT rejected", result.reason, result.message)
    assert isinstance(result, TaskResult)
    return line("RESULT", kind_of(result), _token(result.question), result.brief())


def _token(name: str) -> str:
    return "_".join(line(name).decode().split())
