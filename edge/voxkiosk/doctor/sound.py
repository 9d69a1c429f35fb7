"""Checks the microphone and its calibration."""

import contextlib

from voxkiosk.config import Config
from voxkiosk.doctor.content import active_content
from voxkiosk.doctor.finding import Check
from voxkiosk.errors import PackError
from voxkiosk.hardware import calibration
from voxkiosk.hardware.recording import record
from voxkiosk.measures.capacity.calibration import EXPLANATIONS
from voxkiosk.tasks.capacity import Loudness
from voxkiosk.visit.vad import Activity

ROOM_S = 2.0
# Speech set to peak under full scale averages about -20 dBFS, and a grade wants 30 dB over the room.
NOISY_ROOM_DB = -50


def check_microphone(config: Config) -> Check:
    frames, microphone = record(config.microphone, ROOM_S)
    room = Activity(microphone.rate)
    room.push(frames)
    found = f"{microphone.name}, {microphone.rate} Hz, {microphone.channels} ch"
    if room.floor_db is None:
        return Check("failed", f"{found}: only zeros", "Unmute it and raise its gain in `alsamixer` (F4).")
    found += f"; room noise {room.floor_db:.0f} dBFS"
    if room.floor_db > NOISY_ROOM_DB:
        fix = f"Get it under {NOISY_ROOM_DB} dBFS: a quieter place, or less gain and a closer microphone."
        return Check("warning", found, fix)
    return Check("ok", found)


def check_calibration(config: Config) -> Check:
    packs = []
    with contextlib.suppress(PackError):  # which has a check of its own
        packs = active_content(config).menu()
    if not any(isinstance(step, Loudness) for pack in packs for step in pack.questions):
        return Check("skipped", "no pack measures a sound level")
    if isinstance(found := calibration.checked(config), str):
        fix = "Run `voxkiosk calibrate`, or use Calibration on the staff page."
        return Check("warning", f"no dB SPL and no DSI: {EXPLANATIONS[found]}", fix)
    return Check("ok", calibration.description(found))
