"""Reads the commonest kind of file without FFmpeg, which takes longer to load than an answer takes to tag."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from voxkiosk.audio.arrays import Samples, as_floats

BLOCK_FRAMES = 16384
_PCM, _SAMPLE_BYTES = 1, 2
_HEAD_BYTES = 4096
_FORMAT = struct.Struct("<4sI8sIHHIIHH")


class PlainWav(NamedTuple):
    """16-bit PCM in one or two channels, with true lengths and nothing after the samples."""

    stream: BinaryIO
    rate: int
    channels: int
    start: int

    def blocks(self) -> Iterator[Samples]:
        """`(frames, channels)`, from the start."""
        self.stream.seek(self.start)
        frame_bytes = _SAMPLE_BYTES * self.channels
        while block := self.stream.read(BLOCK_FRAMES * frame_bytes):
            values = np.frombuffer(block, "<i2", len(block) // frame_bytes * self.channels)
            yield as_floats(values).reshape(-1, self.channels)


def plain_wav(stream: BinaryIO) -> PlainWav | None:
    """None for a file that is in any way unusual."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    if len(head := stream.read(_HEAD_BYTES)) < _FORMAT.size:
        return None
    riff, _, wave, length, coding, channels, rate, _, frame_bytes, bits = _FORMAT.unpack_from(head)
    if (riff, wave, length, coding, bits) != (b"RIFF", b"WAVEfmt ", 16, _PCM, 8 * _SAMPLE_BYTES):
        return None
    if channels not in (1, 2) or frame_bytes != _SAMPLE_BYTES * channels:
        return None
    position = _FORMAT.size
    if head.startswith(b"LIST", position) and head.startswith(b"INFO", position + 8):  # the writer's name
        position += 8 + int.from_bytes(head[position + 4 : position + 8], "little")
    start = position + 8
    length = int.from_bytes(head[position + 4 : start], "little")
    is_whole = head.startswith(b"data", position) and start + length == size and length % frame_bytes == 0
    return PlainWav(stream, rate, channels, start) if is_whole else None
