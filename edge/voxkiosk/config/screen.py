"""The `[screen]` table of a kiosk's configuration."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from voxkiosk.config.fields import Open, PerDevice
from voxkiosk.packs import placed_pack
from voxkiosk.settings_file import Section

HOST = "127.0.0.1"

MAX_CONSENT_LENGTH = 20_000


class ScreenSettings(Section):
    port: Annotated[int, Field(ge=1024, le=65535)] = 8470
    packs: Annotated[tuple[str, ...], Field(max_length=50), Open()] = ()
    """What the menu offers besides `pack`."""
    identify: Literal["optional", "required", "never"] = "optional"
    consent: Annotated[bool | str | dict[str, str], Open(but=(False,))] = True
    """The site's text, or its texts by language. True shows a built-in one, and false none."""
    languages: Annotated[tuple[str, ...], Field(min_length=1, max_length=12), Open(files=True)] = ("en",)
    """Built-in languages, or paths of `.toml` files. The first is the idle screen's."""
    timeout_s: Annotated[float, Field(ge=30, le=3600), Open()] = 60
    """How long a page waits for a touch before the person is forgotten."""
    vowel_s: Annotated[float, Field(ge=1, le=60), Open()] = 5
    """When the vowel's timer is full."""
    rotate: Annotated[Literal[0, 90, 180, 270], Open(), PerDevice] = 0
    """Degrees by which the picture is turned clockwise."""

    @field_validator("packs", "languages", mode="before")
    @classmethod
    def _lone_name(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("consent", mode="before")
    @classmethod
    def _consent_texts(cls, consent: Any) -> Any:
        """Checked here, since a union's own error would speak only of its first type."""
        if isinstance(consent, bool):
            return consent
        for code, text in consent.items() if consent and isinstance(consent, dict) else [("", consent)]:
            which = f"the text for {code!r}" if code else "the text"
            if not isinstance(text, str) or text.strip().lower() in ("true", "false", "yes", "no"):
                raise ValueError(
                    "give the site's text, its texts by language, or true or false without quotes"
                )
            if not 0 < len(text.strip()) <= MAX_CONSENT_LENGTH:
                raise ValueError(f"{which} must have 1 to {MAX_CONSENT_LENGTH} characters")
        return consent

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}/"

    def placed(self, folder: Path) -> Self:
        """With its paths as they read from the configuration's folder."""
        packs = tuple(placed_pack(name, folder) for name in self.packs)
        languages = tuple(
            str(folder / os.path.expanduser(name)) if is_path(name) else name for name in self.languages
        )
        return self.model_copy(update={"packs": packs, "languages": languages})


def is_path(language: str) -> bool:
    return "." in language or "/" in language
