"""Which output plays a kiosk's sounds, for those that are not its capture process."""

import json
import subprocess
import sys

from voxkiosk.hardware import sound_devices

_WAIT_S = 10


def speakers(name: str | None) -> tuple[str, list[str]]:
    """The output that `microphone.speaker` selects, and the others that work. Raises OSError."""
    command = [sys.executable, "-P", __file__, json.dumps(name)]
    try:  # in a process of its own, since PortAudio can hang, and fills standard error
        listing = subprocess.run(command, capture_output=True, check=True, timeout=_WAIT_S).stdout
    except subprocess.SubprocessError as error:
        raise OSError("PyAudio cannot list the outputs") from error
    if isinstance(found := json.loads(listing), str):
        raise OSError(found)
    return found[0], found[1:]


def _listing(name: str | None) -> list[str] | str:
    import pyaudio

    audio = pyaudio.PyAudio()
    try:
        chosen = sound_devices.find(audio, name, "output")
    except OSError as error:
        return str(error)
    others = (device for device in sound_devices.usable(audio, "output") if device != chosen)
    return [device["name"] for device in (chosen, *others)]


if __name__ == "__main__":
    print(json.dumps(_listing(json.loads(sys.argv[1]))))
