"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    status: Literal["ok", "skipped", "warning", "failed"]
    found: str
    fix: str | None = None
