"""Checks the microphone, its calibration and the speaker."""

import contextlib
from collections.abc import Iterator

from voxkiosk.config import Config
from voxkiosk.doctor.content import active_content
from voxkiosk.doctor.finding import Check
from voxkiosk.errors import PackError
from voxkiosk.hardware import calibration
from voxkiosk.hardware.sound_devices import arrays_named
from voxkiosk.hardware.sound_test import SoundTest, sound_test
from voxkiosk.hardware.speakers import speakers
from voxkiosk.measures.capacity.calibration import EXPLANATIONS
from voxkiosk.measures.capacity.processing import described
from voxkiosk.packs import Pack
from voxkiosk.tasks.capacity import Loudness

ROOM_S = 2.0
# Speech set to peak under full scale averages about -20 dBFS, and a grade wants 30 dB over the room.
NOISY_ROOM_DB = -50
_TURN_OFF = (
    "Voice measures need plain sound: turn off its automatic gain and noise suppression, or use another."
)


def check_microphone(config: Config) -> Check:
    test = sound_test(config, ROOM_S)
    opened, heard, kind = test.channels
    found = f"{test.name}, {test.rate} Hz, " + (f"channel {heard} of {opened}" if heard else f"{opened} ch")
    found += " (raw)" * (kind == "raw")
    if test.floor_db is None:
        fix = (
            "Unmute it and raise its gain in `alsamixer` (F4). Turn off any noise gate, and check `channel`."
        )
        return Check("failed", f"{found}: only zeros", fix)
    found += f"; room noise {test.floor_db:.0f} dBFS"
    warnings = list(_warnings(config, test))
    if test.floor_db > NOISY_ROOM_DB:
        fix = f"Get it under {NOISY_ROOM_DB} dBFS: a quieter place, or less gain and a closer microphone."
        warnings.append(("that is loud", fix))
    if not warnings:
        return Check("ok", found)
    reasons, fixes = zip(*warnings, strict=True)
    return Check("warning", "; ".join([found, *reasons]), " ".join(dict.fromkeys(fixes)))


def _warnings(config: Config, test: SoundTest) -> Iterator[tuple[str, str]]:
    """Each with its fix."""
    if test.settings != config.microphone:
        yield "the daemon runs with other [microphone] settings", "Restart it."
    if test.channels.kind == "processed":
        fix = "Voice measures need a raw channel: remove `channel`, or load the array's 6-channel firmware."
        yield "this channel has automatic gain and noise suppression", fix
    elif test.channels.kind == "unknown" and not test.settings.channel:
        fix = "Set `channel` under [microphone] to one that its manual calls raw, or that the plug is in."
        yield "what its channels carry is not known", fix
    if test.signs:
        yield described(test.signs), f"{_TURN_OFF} `voxkiosk doctor --voice` tests that better."
    with contextlib.suppress(OSError):  # not every device has a mixer
        setup = calibration.setup_of(test)
        if control := calibration.automatic_gain(setup):
            yield f"the mixer's {control} is on", "Turn it off in `alsamixer`, and run `sudo alsactl store`."
        if test.channels.kind == "all" and (arrays := arrays_named(setup.microphone)):
            yield "an array's channels are mixed", f'Set name = "{arrays[0].name}" under [microphone].'


def check_voice(config: Config) -> Check:
    signs = sound_test(config, calibration.LISTEN_S, vowel=True).signs
    if signs is None:
        return Check(
            "warning", "no held vowel was heard, with silence before and after it", "Run this again."
        )
    if signs:
        return Check(
            "warning", described(signs), f"If a second try in a quiet room says the same: {_TURN_OFF}"
        )
    return Check("ok", "no sign of automatic gain or noise suppression")


def check_speaker(config: Config) -> Check:
    if not (config.microphone.speaker or any(_plays_sound(pack) for pack in _menu(config))):
        return Check("skipped", "no pack plays a sound")
    chosen, others = speakers(config.microphone.speaker)
    return Check("ok", chosen + (f"; the others are {', '.join(map(repr, others))}" if others else ""))


def check_calibration(config: Config) -> Check:
    if not any(isinstance(step, Loudness) for pack in _menu(config) for step in pack.questions):
        return Check("skipped", "no pack measures a sound level")
    if isinstance(found := calibration.checked(config), str):
        fix = "Run `voxkiosk calibrate`, or use Calibration on the staff page."
        return Check("warning", f"no dB SPL and no DSI: {EXPLANATIONS[found]}", fix)
    return Check("ok", calibration.description(found))


def _menu(config: Config) -> list[Pack]:
    try:
        return active_content(config).menu()
    except PackError:  # which has a check of its own
        return []


def _plays_sound(pack: Pack) -> bool:
    return bool({*pack.files()} - {*pack.files("picture")})
