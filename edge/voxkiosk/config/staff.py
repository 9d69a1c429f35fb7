"""The `[staff]` table of a kiosk's configuration."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from voxkiosk.config.fields import Open
from voxkiosk.settings_file import Section


class StaffSettings(Section):
    idle_s: Annotated[float, Field(ge=1, le=3600), Open()] = 120
    """How long the page may go untouched before it locks."""
    drives: Path = Path("/media")
    """Where USB sticks are mounted."""
