"""The pictures and sounds that the present scene names. Nothing else on the disk can be fetched."""

import hashlib
import io
import mimetypes
import uuid
import wave
from pathlib import Path
from typing import Any

import numpy as np

from voxkiosk.audio import INT16_SCALE
from voxkiosk.steps import PICTURE_TYPES
from voxkiosk.tasks.base import Json, Take

PREFIX = "/media/"

_TYPES = PICTURE_TYPES | {".ogg": "audio/ogg", ".flac": "audio/flac"}  # which Python itself does not list


class Media:
    def __init__(self) -> None:
        self._named: dict[str, Path | Take] = {}

    def linked(self, scene: Json) -> Json:
        """With a URL in place of each file and take. Those of earlier scenes stop working."""
        earlier = {id(item): url for url, item in self._named.items() if isinstance(item, Take)}
        named: dict[str, Path | Take] = {}

        def link(value: Any) -> Any:
            match value:
                case dict():
                    return {key: link(item) for key, item in value.items()}
                case list() | tuple():
                    return [link(item) for item in value]
                case Path():
                    url = PREFIX + hashlib.sha256(bytes(value)).hexdigest()[:32]
                case Take():
                    url = earlier.get(id(value)) or PREFIX + uuid.uuid4().hex
                case _:
                    return value
            named[url] = value
            return url

        linked: Json = link(scene)
        self._named = named
        return linked

    def read(self, url: str) -> tuple[str, bytes] | None:
        """The content type and the bytes. None for another URL, or a file that has gone."""
        item = self._named.get(url)
        if isinstance(item, Take):
            return "audio/wav", _wav(item)
        if item is None or not item.is_file():
            return None
        kind = _TYPES.get(item.suffix.lower()) or mimetypes.guess_type(item)[0] or ""
        is_media = kind in PICTURE_TYPES.values() or kind.startswith("audio/")
        return kind if is_media else "application/octet-stream", item.read_bytes()


def _wav(take: Take) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, take.rate, 0, "NONE", ""))
        out.writeframes((np.clip(take.samples, -1, 1) * (INT16_SCALE - 1)).astype("<i2").tobytes())
    return file.getvalue()
