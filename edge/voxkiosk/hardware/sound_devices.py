"""Chooses among PortAudio's devices, and among a microphone's channels.

The capture process imports this, so it uses only the standard library.
"""

import contextlib
import re
from typing import Any, Literal, NamedTuple

Device = dict[str, Any]
"""As PyAudio describes one."""

ChannelKind = Literal["all", "raw", "processed", "unknown"]

CARD = re.compile(r"\s*\(hw:(\d+),\d+\)")
MOST_CHANNELS = 8  # a virtual device claims 32 or more
_PA_INT16 = 8


class MicrophoneArray(NamedTuple):
    name: str
    """A part of the device's name."""
    channels: int
    raw: tuple[int, ...]
    """The channels, counted from 1, that each carry one microphone with no processing."""
    playback: tuple[int, ...] = ()


# From Seeed's documentation of each firmware. The other channels have automatic gain and noise suppression.
KNOWN_ARRAYS = (
    MicrophoneArray("ReSpeaker 4 Mic Array", 6, (2, 3, 4, 5), playback=(6,)),
    MicrophoneArray("ReSpeaker 4 Mic Array", 1, ()),
    MicrophoneArray("reSpeaker XVF3800", 6, (3, 4, 5, 6)),
    MicrophoneArray("reSpeaker XVF3800", 2, ()),
    MicrophoneArray("ReSpeaker Lite", 2, ()),
    MicrophoneArray("seeed-4mic-voicecard", 4, (1, 2, 3, 4)),
    MicrophoneArray("seeed-8mic-voicecard", 8, (1, 2, 3, 4, 5, 6), playback=(7, 8)),
)


class Channels(NamedTuple):
    opened: int
    heard: int | None
    """Counted from 1. None for both of a stereo device, or a mono device's only one."""
    kind: ChannelKind


def arrays_named(name: str) -> list[MicrophoneArray]:
    """One for each firmware."""
    return [array for array in KNOWN_ARRAYS if array.name.casefold() in name.casefold()]


def choose_channels(device: Device, channels: int | None, channel: int | None) -> Channels:
    """Never mixes more than two: that filters the voice, and can bring in the kiosk's own playback.

    `channels` and `channel` are the site's settings. Raises OSError if `channel` cannot be listened to.
    """
    name, most = device["name"], device["maxInputChannels"]
    is_virtual = most > MOST_CHANNELS and not CARD.search(name)
    own = (channels or max(2, channel or 0)) if is_virtual else most
    if channel and channel > own:
        raise OSError(f"{name!r} has no channel {channel}: it has {own}")
    if array := next((array for array in arrays_named(name) if array.channels == own), None):
        if channel in array.playback:
            raise OSError(f"channel {channel} of {name!r} is its playback, not a microphone")
        heard = channel or min(array.raw, default=1)
        return Channels(own, heard, "raw" if heard in array.raw else "processed")
    opened = channels or own
    if channel:
        return Channels(opened, channel, "unknown")
    return Channels(opened, 1, "unknown") if opened > 2 else Channels(opened, None, "all")


def matching(devices: list[Device], name: str) -> Device | None:
    """The device of that name, or else the first that contains it. Card numbers shift, and are ignored."""

    def plain(text: str) -> str:
        return CARD.sub("", text).casefold()

    found = [device for device in devices if plain(name) in plain(device["name"])]
    return min(found, key=lambda d: (d["name"] != name, plain(d["name"]) != plain(name)), default=None)


def usable(audio: Any, direction: Literal["input", "output"]) -> list[Device]:
    """Those of a `PyAudio` that are free."""
    every = (dict(audio.get_device_info_by_index(index)) for index in range(audio.get_device_count()))
    devices = [device for device in every if device[f"max{direction.title()}Channels"]]
    return devices if direction == "input" else [device for device in devices if _plays(audio, device)]


def find(audio: Any, name: str | None, direction: Literal["input", "output"]) -> Device:
    """With no name it is the system's default, or else the first that works. Raises OSError."""
    devices = usable(audio, direction)
    if name is None:
        with contextlib.suppress(OSError):
            if (default := dict(getattr(audio, f"get_default_{direction}_device_info")())) in devices:
                return default
    if device := matching(devices, name or ""):
        return device
    names = ", ".join(repr(device["name"]) for device in devices) or "none"
    raise OSError(f"{name or 'the default'!r} is missing or busy; the free {direction}s are: {names}")


def _plays(audio: Any, device: Device) -> bool:
    """A Pi lists its HDMI cards first, though they take no 16-bit samples. A Pi 5 has no other of its own."""
    try:
        return bool(
            audio.is_format_supported(
                device["defaultSampleRate"],
                output_device=device["index"],
                output_channels=1,
                output_format=_PA_INT16,
            )
        )
    except ValueError:
        return False
