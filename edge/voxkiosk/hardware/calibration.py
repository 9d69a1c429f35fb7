"""Calibrates the microphone against a sound level meter, and checks that the calibration still holds."""

import logging
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from pydantic import ValidationError

from voxkiosk.config import Config
from voxkiosk.durable import replacing
from voxkiosk.errors import CalibrationError
from voxkiosk.hardware import host
from voxkiosk.hardware.sound_devices import CARD, Channels
from voxkiosk.hardware.sound_test import sound_test
from voxkiosk.measures.capacity.calibration import (
    METER_RANGE_DB,
    Calibration,
    NoCalibration,
    Reference,
    Setup,
)
from voxkiosk.measures.capacity.processing import described

log = logging.getLogger(__name__)

FILE_NAME = "calibration.json"
MIXER_WAIT_S = 3
LISTEN_S = 10
LOUDEST_VOICE_DB = 105  # a shout at 30 cm, which should not clip
_REFUSALS = {
    "no_sound": "No sound stood out from the room. Stay silent for a moment, then hold a loud vowel.",
    "unsteady": "The sound was too short or its level wavered. Hold it evenly for four seconds.",
    "clipped": "The sound overloaded the microphone. Lower the gain in `alsamixer` (F4), and try again.",
}
_CONTROL = re.compile(r"^Simple mixer control (.*)\n((?:[ \t].*\n?)*)", re.MULTILINE)
_AUTOMATIC = re.compile(r"auto.*gain|\bAGC\b|\bALC\b", re.IGNORECASE)


class OpenMicrophone(Protocol):
    name: str | None
    rate: int
    channels: Channels


def setup_of(microphone: OpenMicrophone) -> Setup:
    """Raises OSError if the mixer cannot be read."""
    name = microphone.name or "default"
    card = CARD.search(name)
    command = ["amixer", "-D", f"hw:{card[1]}" if card else name]
    try:
        about, controls = (
            subprocess.run(
                [*command, word], capture_output=True, text=True, check=True, timeout=MIXER_WAIT_S
            ).stdout
            for word in ("info", "scontents")
        )
    except subprocess.SubprocessError as error:
        raise OSError(f"the gain of {name!r} cannot be read: `{' '.join(command)}` fails") from error
    # A name such as "default" can lead to any card. Card numbers shift, and a card's own name does not.
    behind = "" if card else about.partition("\n")[0].partition("/")[2].partition(" at ")[0].strip("'")
    return Setup(
        board=host.hardware_id(),
        microphone=f"{name}: {behind}" if behind else CARD.sub("", name),
        rate=microphone.rate,
        channels=microphone.channels.opened,
        channel=microphone.channels.heard,
        gain=capture_controls(controls),
    )


def capture_controls(listing: str) -> dict[str, str]:
    """Of `amixer scontents`, the settings that can change a recording's level: all but those for playback."""
    controls = {}
    for name, body in _CONTROL.findall(listing):
        lines = [line.strip() for line in body.splitlines()]
        settings = [line for line in lines if "[" in line or line.startswith("Item0")]
        if not (_AUTOMATIC.search(name) or "boost" in name.lower()):  # USB lists these two as playback
            settings = [re.sub(r"Playback.*?(?=Capture|$)", "", line) for line in settings]
        if settings := [line for line in settings if not line.rstrip().endswith(":")]:
            controls[name] = "; ".join(settings)
    return controls


def automatic_gain(setup: Setup) -> str | None:
    """The name of a control that sets the gain by itself, if one is on."""
    return next(
        (name for name, value in setup.gain.items() if _AUTOMATIC.search(name) and "[on]" in value), None
    )


def stored(state_dir: Path) -> Calibration | None:
    try:
        return Calibration.model_validate_json((state_dir / FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        log.warning(
            "%s cannot be read, so no level is given in dB SPL; calibrate again", state_dir / FILE_NAME
        )
        return None


def listen(config: Config) -> Reference:
    """Records for `LISTEN_S`, and keeps nothing of the sound but its level."""
    try:
        test = sound_test(config, LISTEN_S, vowel=True)
        setup = setup_of(test)
    except OSError as error:
        raise CalibrationError(f"The microphone cannot be calibrated: {error}") from error
    if control := automatic_gain(setup):
        raise CalibrationError(
            f"The mixer's {control} is on, so levels mean nothing. Turn it off in `alsamixer`."
        )
    if test.channels.kind == "processed":
        raise CalibrationError("This channel of the array has automatic gain, so levels mean nothing.")
    if test.signs:
        raise CalibrationError(
            f"The microphone seems to change its own gain: {described(test.signs)}. Try again in silence, "
            "with an even vowel. If this comes again, turn off its automatic gain and noise suppression."
        )
    if isinstance(level_dbfs := test.vowel_dbfs, str):
        raise CalibrationError(_REFUSALS[level_dbfs])
    return Reference(setup=setup, level_dbfs=round(level_dbfs, 2))


def meter_reading(text: str) -> float:
    """As it is typed: "72.5", "72,5" or "72 dB(A)"."""
    found = re.fullmatch(r"\s*(\d{1,3}(?:[.,]\d+)?)\s*(?:db\s*(?:\(?a\)?|spl)?)?\s*", text, re.IGNORECASE)
    lowest, highest = METER_RANGE_DB
    if not found or not lowest <= (reading_db := float(found[1].replace(",", "."))) <= highest:
        raise CalibrationError(
            f"The meter's reading must be a number from {lowest:g} to {highest:g}, in dB(A)."
        )
    return reading_db


def calibrate(state_dir: Path, reference: Reference, meter_db: float) -> Calibration:
    calibration = Calibration(time=datetime.now(UTC), meter_db=meter_db, **dict(reference))
    with replacing(state_dir / FILE_NAME) as file:
        file.write(calibration.model_dump_json(indent=2).encode())
    (state_dir / FILE_NAME).chmod(0o644)  # the daemon must read what root wrote; the folder is private
    return calibration


def clear(state_dir: Path) -> None:
    (state_dir / FILE_NAME).unlink(missing_ok=True)


def description(calibration: Calibration) -> str:
    # A vowel's peaks lie about 10 dB over its A-weighted level.
    clips_at_db = calibration.offset_db - 10
    text = (
        f"{calibration.setup.microphone} was calibrated on {calibration.time.astimezone():%Y-%m-%d} at "
        f"{calibration.meter_db:g} dB(A). It can record a voice of up to about {clips_at_db:.0f} dB(A)."
    )
    return text + " Lower its gain to measure a shout, and calibrate again." * (
        clips_at_db < LOUDEST_VOICE_DB
    )


def checked(config: Config) -> Calibration | NoCalibration:
    """As `current`, for a caller with no open microphone. It asks for one only if there is a calibration."""
    if not stored(config.state_dir):
        return "not_calibrated"
    try:
        return current(config.state_dir, sound_test(config, 0))
    except OSError:
        return "gain_unknown"


def current(state_dir: Path, microphone: OpenMicrophone | None) -> Calibration | NoCalibration:
    """The calibration, if it holds for the microphone as it is set at this moment. A replay has none."""
    if microphone is None:
        return "not_calibrated"
    calibration = stored(state_dir)
    try:
        setup = setup_of(microphone)
    except OSError:
        return "gain_unknown" if calibration else "not_calibrated"
    if automatic_gain(setup) or microphone.channels.kind == "processed":
        return "automatic_gain"
    return calibration.holding_for(setup) if calibration else "not_calibrated"
