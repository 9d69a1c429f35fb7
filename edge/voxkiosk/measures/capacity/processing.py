"""Signs that a microphone applies automatic gain or noise suppression, which spoil the voice measures.

Through a plain microphone, a steady room sounds the same before, under and after a held vowel. The limits
were set on the development speakers of benchmarks/processing_accuracy.py.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from voxkiosk import dsp
from voxkiosk.audio import Samples
from voxkiosk.measures.capacity.frames import Floats, decibels, longest_run, smoothed

Sign = Literal["gated", "warbling", "shifted", "ducked", "faded"]
_DESCRIPTIONS: dict[Sign, str] = {
    "gated": "the room's noise is cut to zeros, as by a noise gate",
    "warbling": "the room's noise warbles, as after noise suppression",
    "shifted": "the room's noise had another level after the vowel, as with automatic gain",
    "ducked": "the room's noise was weaker under the vowel, as with automatic gain",
    "faded": "the vowel faded, as under noise suppression",
}

_RATE, _WINDOW, _HOP = 16_000, 512, 256
_BINS = slice(3, 227)  # 90 Hz to 7.1 kHz
_VOWEL_BINS = slice(6, 100)  # of those: 280 Hz to 3.2 kHz
_BAND_BINS = 8
_SECOND = _RATE // _HOP
_ECHO_FRAMES = 45
_VOWEL_SNR_DB = 10
_VOWEL_RANGE_DB = 25

_MOST_ZEROS = 0.1
_MOST_SKEW_DB = 1.7  # Gaussian noise has 0.9
_STEADY_ROOM_DB = 1.8
_MOST_SHIFT_DB = 1.2
_MOST_DUCKING_DB = 1.5
_MOST_FADING_DB = 11


def described(signs: Iterable[Sign]) -> str:
    return "; ".join(_DESCRIPTIONS[sign] for sign in signs)


def signs_in_room(samples: Samples, rate: int) -> tuple[Sign, ...]:
    """From a second or more in which nobody speaks."""
    if len(sound := np.trim_zeros(samples, "f")) < rate:  # a device that is starting gives zeros
        return ()
    return _in_room(_spectra(sound, rate))


def signs_around_vowel(samples: Samples, rate: int) -> tuple[Sign, ...] | None:
    """None unless a vowel of 1.5 s has 0.8 s of silence before it and 1.5 s after it."""
    if len(samples) < 4 * rate:
        return None
    power = _spectra(samples, rate)
    level_db = decibels(smoothed(power[:, _VOWEL_BINS].mean(axis=1), 5))
    voice_db, room_db = np.percentile(level_db, 90), np.median(level_db[:_SECOND])
    vowel = longest_run(level_db > max(voice_db - _VOWEL_RANGE_DB, (voice_db + room_db) / 2), 15)
    shortest = min(vowel.start / 0.8, (vowel.stop - vowel.start) / 1.5, (len(power) - vowel.stop) / 1.5)
    if shortest < _SECOND or voice_db - room_db < _VOWEL_SNR_DB:
        return None

    before, during = slice(vowel.start - 12), slice(vowel.start + 6, vowel.stop - 20)
    after = slice(vowel.stop + _ECHO_FRAMES, None)
    bands_db = decibels(power.reshape(len(power), -1, _BAND_BINS).mean(axis=2))
    before_db, during_db, after_db = (
        np.percentile(part, 30, axis=0)
        for part in (bands_db[before], bands_db[during], bands_db[after][-50:])
    )
    # A room that changes by itself does so unevenly across the bands, and a gain moves them all alike.
    shift_db = after_db - before_db
    is_steady = max(_wavering_db(bands_db[before]), _wavering_db(bands_db[after])) < _STEADY_ROOM_DB
    doubt_db = 0 if is_steady else 2 * np.ptp(np.percentile(shift_db, [25, 75]))
    held_db = level_db[during]
    found: dict[Sign, np.bool_] = {
        "shifted": abs(np.median(shift_db)) - doubt_db > _MOST_SHIFT_DB,
        "ducked": np.sort(before_db - during_db)[-2] > _MOST_DUCKING_DB,
        "faded": np.median(held_db[10:70]) - np.median(held_db[-35:]) > _MOST_FADING_DB,
    }
    room = np.concatenate([power[before], power[after]])
    return (*_in_room(room[np.argmax(room.any(axis=1)) :]), *(sign for sign, shows in found.items() if shows))


def _spectra(samples: Samples, rate: int) -> Floats:
    windows = np.lib.stride_tricks.sliding_window_view(dsp.resample(samples, rate, _RATE), _WINDOW)[::_HOP]
    return np.abs(np.fft.rfft(windows * np.hanning(_WINDOW))[:, _BINS]) ** 2


def _in_room(power: Floats) -> tuple[Sign, ...]:
    if np.mean(~power.any(axis=1)) > _MOST_ZEROS:
        return ("gated",)
    # Suppression lets single peaks of the noise through. Its spectrum and its swings are taken out first.
    levels_db = decibels(power)
    bands_db = (levels_db - np.median(levels_db, axis=0)).reshape(len(power), -1, 2 * _BAND_BINS)
    bands_db -= np.median(bands_db, axis=2, keepdims=True)
    skew_db = np.median(np.percentile(bands_db, [10, 99], axis=(0, 2)).sum(axis=0))
    return ("warbling",) if skew_db > _MOST_SKEW_DB else ()


def _wavering_db(bands_db: Floats) -> float:
    """How far the level of all bands together moves."""
    return float(np.ptp(np.percentile(np.median(bands_db - np.median(bands_db, axis=0), axis=1), [10, 90])))
