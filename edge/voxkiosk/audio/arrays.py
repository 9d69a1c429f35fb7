"""Checks arrays of samples, and mixes their channels down."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxkiosk.errors import AudioError

Samples = NDArray[np.float32]

MIN_RATE = 8_000
MAX_RATE = 192_000
# Lossy decoders and resamplers overshoot full scale. Far beyond it, floats are at an integer's scale.
MAX_PEAK = 16.0
INT16_SCALE = 32768
_BLOCK_FRAMES = 4096
# Microphones a few centimetres apart hear speech alike. A processed channel lags them.
_ARRAY_CORRELATION = 0.6


def checked_rate(rate: Any) -> int:
    """`rate` as a whole number of hertz that the kernels take."""
    if not isinstance(rate, numbers.Real) or rate < MIN_RATE or not rate <= MAX_RATE or rate % 1:
        raise AudioError(f"the sample rate is {rate!r}, not a whole number from {MIN_RATE} to {MAX_RATE} Hz")
    return int(float(rate))


def checked(samples: Any, rate: int) -> Samples:
    """A 1-D array of floats in [-1, 1] or of int16, as contiguous float32. It may be `samples` itself."""
    checked_rate(rate)
    try:
        array = np.asarray(samples)
    except ValueError as error:
        raise AudioError("the samples are not an array of numbers") from error
    if array.ndim != 1:
        raise AudioError(f"the samples have shape {array.shape}: pass one channel, as a 1-D array")
    return as_floats(array)


def mono(frames: Any) -> Samples:
    """Mixes `(samples, channels)` down to one channel.

    `mixing_weights` says how.
    """
    array = np.asarray(frames)
    if array.ndim not in (1, 2):
        raise AudioError(f"the samples have shape {array.shape}, not (samples, channels)")
    if array.ndim == 1 or array.shape[1] == 1 or not array.size:
        return as_floats(array).reshape(-1)
    # A block at a time: all the channels as floats would be four times the size of a microphone's take.
    blocks = [slice(start, start + _BLOCK_FRAMES) for start in range(0, len(array), _BLOCK_FRAMES)]
    weights = mixing_weights(np.sum([covariance_of(as_floats(array[block])) for block in blocks], axis=0))
    mixed = np.empty(len(array), np.float32)
    for block in blocks:
        mixed[block] = as_floats(array[block]) @ weights
    return mixed


def as_floats(array: NDArray[Any]) -> Samples:
    if array.dtype.kind == "i" and array.dtype.itemsize == 2:
        return np.multiply(array, np.float32(1 / INT16_SCALE), dtype=np.float32, order="C")
    if array.dtype.kind != "f":
        raise AudioError(f"the samples are {array.dtype}: pass floats in [-1, 1], or int16")
    peak = max(array.max(initial=0), -array.min(initial=0))
    if not np.isfinite(peak):
        raise AudioError("the samples include NaN or infinity")
    if peak > MAX_PEAK:
        raise AudioError(f"the samples reach {peak:.6g}, but floats must lie in [-1, 1]")
    return np.require(array, np.float32, ["C", "A", "E"])


def covariance_of(block: Samples) -> NDArray[np.float64]:
    """The channels' summed products, about the block's own mean: an offset is no signal."""
    channels = block.T.copy()
    channels -= channels.mean(axis=1, keepdims=True)
    return np.asarray(channels @ channels.T, np.float64)


def mixing_weights(covariance: NDArray[np.float64]) -> Samples:
    """Two channels are averaged. One that is 20 dB under the other is left out; an inverted one is turned.

    Of more, one is used, since their mean would filter the voice: a microphone of an array if three channels
    hear the same, and else the first that is within 20 dB of the loudest.
    """
    power = covariance.diagonal()
    loudest = power.argmax()
    live = power >= power[loudest] / 100
    if len(power) > 2:
        in_use = power > power[loudest] / 1e5  # an unused input may pick up a trace of its neighbour
        alike = covariance**2 > _ARRAY_CORRELATION**2 * np.outer(power, power)
        in_array = in_use & ((alike & in_use).sum(axis=1) >= 3)
        if in_array.any():
            # A processed channel can match a steady vowel by chance, but its level is far from the others'.
            typical = np.sort(power[in_array])[(in_array.sum() - 1) // 2]
            live = in_array & (power <= 2 * typical) & (power >= typical / 2)
        return (np.arange(len(power)) == live.argmax()).astype(np.float32)
    return (np.where(covariance[loudest] < 0, -1, 1) * live / live.sum()).astype(np.float32)
