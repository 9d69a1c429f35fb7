"""The enrolment file: TOML that holds a kiosk's configuration, its other files and its apt source."""

import base64
import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import AfterValidator, Base64Bytes, field_validator

from voxkiosk.errors import ConfigError
from voxkiosk.settings_file import Section, parse_settings

SUFFIX = ".enrol"
MAX_BYTES = 32 << 20
_HEADING = """\
# Enrols one voxkiosk. Copy it to the top of the new card's boot partition, or of a USB stick.
# It holds passwords. The kiosk wipes it, and leaves voxkiosk-enrol.txt to say how it went.

"""


def _inner_path(text: str) -> str:
    if not text.isprintable() or {"", ".", ".."} & set(text.split("/")):
        raise ValueError(f"{text!r} is not a path within the configuration's folder")
    return text


class EnrolmentFile(Section):
    format: Literal[1]
    apt_source: str | None = None
    """The text of /etc/apt/sources.list.d/voxkiosk.sources."""
    kiosk: dict[str, Any]
    """The tables of kiosk.toml."""
    files: dict[Annotated[str, AfterValidator(_inner_path)], Base64Bytes]
    """By their path from kiosk.toml's folder."""
    end: dict[str, Any]
    """An empty last table, without which a file that was cut short could pass for a whole one."""

    @field_validator("format", mode="before")
    @classmethod
    def _known_format(cls, number: Any) -> Any:
        if isinstance(number, int) and number > 1:
            raise ValueError("it is from a later release than the one on this card")
        return number

    @classmethod
    def read(cls, path: Path) -> Self:
        """Also as Notepad saves it."""
        with path.open("rb") as file:
            if len(raw := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ConfigError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
        wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = raw.decode("utf-16" if wide else "utf-8-sig")
        except UnicodeDecodeError as error:
            raise ConfigError(f"{path}: it is not UTF-8 text; copy it again, or save it as UTF-8") from error
        if "[end]" not in text:
            raise ConfigError(f"{path}: it is cut short, or is not from `fleet enrol`; copy it again")
        return parse_settings(path, text, cls, ConfigError)


def enrolment_text(kiosk: Mapping[str, Any], files: Mapping[str, bytes], apt_source: str | None) -> bytes:
    encoded = {name: base64.b64encode(content).decode() for name, content in sorted(files.items())}
    tables = {"format": 1, **({"apt_source": apt_source} if apt_source else {}), "kiosk": kiosk}
    text = tomli_w.dumps(tables | {"files": encoded, "end": {}}, multiline_strings=True)
    if len(text) > MAX_BYTES:
        raise ConfigError(f"the files of {kiosk['device']} are over the limit of {MAX_BYTES >> 20} MB")
    return (_HEADING + text).encode()
