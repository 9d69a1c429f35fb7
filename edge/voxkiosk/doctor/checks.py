"""Checks each part of a kiosk for real, and says how to mend what fails. It changes nothing."""

from collections.abc import Callable, Iterator

from voxkiosk.config import Config
from voxkiosk.doctor import content, controls, delivery, sound, system
from voxkiosk.doctor.finding import Check
from voxkiosk.errors import VoxkioskError

CHECKS: dict[str, tuple[Callable[[Config], Check], str]] = {
    "pack": (content.check_pack, "Mend the pack, or `pack` in the configuration."),
    "microphone": (
        sound.check_microphone,
        "Plug it in, close what else uses it, set `name` under [microphone], and run this with sudo.",
    ),
    "speaker": (sound.check_speaker, "Plug one in, or set `speaker` under [microphone]. A Pi 5 has no jack."),
    "calibration": (sound.check_calibration, "Run this with sudo."),
    "panel": (
        controls.check_panel,
        "Plug it in, set `port` under [panel], load the sketch, and be in the dialout group.",
    ),
    "screen": (
        controls.check_screen,
        "Mend the [screen] table, or the packs and translations that it names.",
    ),
    "broker": (
        delivery.check_broker,
        "Mend the [mqtt] table or the credentials; reading those may need sudo.",
    ),
    "site key": (delivery.check_site_key, "Mend credentials/site-key; reading it may need sudo."),
    "updates": (content.check_updates, "Mend the [updates] table."),
    "clock": (system.check_clock, "Check `timedatectl`."),
    "swap": (system.check_swap, "Run this with sudo."),
    "disk": (system.check_disk, "Run this with sudo, or make `state_dir` writable."),
    "models": (content.check_models, "Install voxkiosk again, or mend `models` in the configuration."),
}


def examine(config: Config, *, voice: bool = False) -> Iterator[tuple[str, Check]]:
    """With `voice`, it first listens to a held vowel."""
    first = {"voice": (sound.check_voice, CHECKS["microphone"][1])} if voice else {}
    for part, (check, fix) in (first | CHECKS).items():
        try:
            yield part, check(config)
        except (VoxkioskError, OSError) as error:
            yield part, Check("failed", str(error), fix)
