"""What the daemon needs to know of an upgrade of the Debian package. systemd/release keeps these links."""

import contextlib
import os
from pathlib import Path


def _version(link: str) -> str | None:
    # Only the service has the variable, so no other daemon on the machine stops for an upgrade.
    if folder := os.environ.get("VOXKIOSK_RELEASES"):
        with contextlib.suppress(OSError):
            return Path(folder, link, "version").read_text().strip()
    return None


def waiting() -> str | None:
    """The version that the service's next start will run."""
    return _version("next")


def failed() -> str | None:
    """The version that was given up for the one that runs now."""
    return _version("failed")
