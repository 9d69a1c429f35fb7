"""The `[updates]` table of `kiosk.toml`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from voxkiosk.config.fields import Open
from voxkiosk.settings_file import Section

_PUBLIC = re.compile(r"ed25519:[A-Za-z0-9+/]{43}=")


def public_key(text: str) -> str:
    """The text, if it is a public key. The error does not repeat it: it may be the private one."""
    if not _PUBLIC.fullmatch(text):
        raise ValueError("this is no public key: give the line in the .pub file, which starts with ed25519:")
    return text


PublicKey = Annotated[str, AfterValidator(public_key)]


class UpdateSettings(Section):
    keys: Annotated[tuple[PublicKey, ...], Field(max_length=16)] = ()
    """The operators' public keys. With none, the kiosk takes no update."""
    self_test_s: Annotated[float, Field(ge=1, le=3600), Open()] = 150
    """An update that takes longer to load and pass its self-test has failed."""
    locked: tuple[str, ...] = ()
    """Settings, tables and credentials that are open to updates, and that this site keeps as they are."""

    @field_validator("keys", "locked", mode="before")
    @classmethod
    def _lone_entry(cls, entries: Any) -> Any:
        return [entries] if isinstance(entries, str) else entries
