"""Where updates lie on a broker: beside the kiosks' own prefix, whose subscribers expect JSON."""

import hashlib

from voxkiosk.updates.format import ALL, File, Update

OFFER = "offer"
MAX_LEVEL_CHARS = 100  # some brokers allow a topic 256 bytes in all
STOCK = "stock"
"""Lists the pieces that may be on the broker, so that a sender can clear them."""


def root(prefix: str) -> str:
    return f"{prefix}-updates"


def offers(prefix: str, target: str) -> str:
    """A filter for every offer to the target."""
    return f"{below(prefix, target)}/+/{OFFER}"


def everywhere(prefix: str, *names: str) -> list[str]:
    """Filters for the topics of these names, whatever their target."""
    return [f"{below(prefix, target)}/+/{name}" for target in (ALL, "group:+", "device:+") for name in names]


def place(prefix: str, target: str, update: Update) -> str:
    """The level that holds an update's topics. A later update for the same slots replaces it."""
    level = ".".join(update.slots)
    if len(level) > MAX_LEVEL_CHARS:
        level = hashlib.sha256(level.encode()).hexdigest()[:24]
    return f"{below(prefix, target)}/{level}"


def target_of(prefix: str, place: str) -> str:
    return ":".join(place.removeprefix(f"{root(prefix)}/").split("/")[:-1])


def piece(place: str, file: File, number: int) -> str:
    return f"{place}/{file.sha256}/{number}"


def below(prefix: str, target: str) -> str:
    """The level that holds everything for the target."""
    return f"{root(prefix)}/{target.replace(':', '/')}"
