"""Decodes the first audio track of an open file with PyAV."""

import contextlib
import os
import struct
from collections.abc import Iterator
from datetime import datetime
from types import SimpleNamespace
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from voxkiosk.audio.arrays import Samples, checked_rate
from voxkiosk.audio.files import FormatError
from voxkiosk.audio.wav import BLOCK_FRAMES
from voxkiosk.errors import AudioError

_OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
_FIRST_PLAUSIBLE_YEAR = 2000  # a recorder with no clock writes 1904 or 1970
_MOST_WAV_CHUNKS = 100
_WAV_PACKET_BYTES = 1 << 16  # sixteen times the default, for speed


class Track:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        # A playlist is no recording: with no protocol allowed, FFmpeg cannot open what one names.
        self._options = {"protocol_whitelist": "none", "max_size": str(_WAV_PACKET_BYTES)}
        self._options["ignore_length"] = str(int(_is_unfinished_wav(stream)))
        with self._container() as container:
            if not container.streams.audio or not (codec := container.streams.audio[0].codec_context):
                raise FormatError("it has no sound track in a known codec")
            self.rate = checked_rate(_recorded_rate(codec))
            self.lossy_codec = None if codec.codec.lossless else codec.codec.canonical_name
            self.created = _creation_time(container)

    def blocks(self) -> Iterator[Samples]:
        """`(frames, channels)`, from the start."""
        converter = av.AudioResampler("flt", rate=self.rate, frame_size=BLOCK_FRAMES)
        with self._container() as container:
            for frame in _frames(container):
                try:
                    converted = converter.resample(frame)
                except ValueError as error:
                    raise AudioError("its sample rate or its channels change part of the way in") from error
                for block in converted:
                    channels, plane = block.layout.nb_channels, bytes(block.planes[0])
                    values = np.frombuffer(plane, np.float32, block.samples * channels)
                    yield values.reshape(-1, channels)

    @contextlib.contextmanager
    def _container(self) -> Iterator[InputContainer]:
        stream = self._stream
        stream.seek(0)

        def seek(offset: int, whence: int) -> int:
            try:
                return stream.seek(offset, whence)
            except OSError:  # a damaged header may point anywhere
                return -1

        # Without the file's name, from which FFmpeg would guess the format.
        nameless = SimpleNamespace(read=stream.read, seek=seek, tell=stream.tell)
        try:
            with av.open(nameless, "r", container_options=self._options, metadata_errors="replace") as opened:
                yield opened
        except av.FFmpegError as error:
            raise FormatError(error.strerror) from error


def _frames(container: InputContainer) -> Iterator[av.AudioFrame | None]:
    """Skips damaged packets and stops where the file is cut off. The last item, None, flushes a resampler."""
    with contextlib.suppress(av.FFmpegError):
        for packet in container.demux(container.streams.audio[0]):
            with contextlib.suppress(av.FFmpegError):
                yield from packet.decode()
    yield None


def _recorded_rate(codec: av.AudioCodecContext) -> int:
    """FFmpeg decodes all Opus at 48 kHz. The header keeps the rate of the original."""
    header = codec.extradata or b""
    if header.startswith(b"OpusHead") and (original := int.from_bytes(header[12:16], "little")):
        return next((rate for rate in _OPUS_RATES if rate >= original), _OPUS_RATES[-1])
    return codec.sample_rate


def _creation_time(container: InputContainer) -> datetime | None:
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        created = datetime.fromisoformat(container.metadata["creation_time"]).astimezone()
        if created.year >= _FIRST_PLAUSIBLE_YEAR:
            return created
    return None


def _is_unfinished_wav(stream: BinaryIO) -> bool:
    """Whether samples follow the length in the header, as when a recorder stopped before it updated that.

    FFmpeg can read on to the end of the file, but would then take a finished file's tags for sound.
    """
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    if stream.read(4) != b"RIFF":
        return False
    position, after_samples = 12, False
    for _ in range(_MOST_WAV_CHUNKS):
        stream.seek(min(position, size))
        if len(header := stream.read(8)) < 8:
            break
        name, length = struct.unpack("<4sI", header)
        if after_samples:
            # Some writers leave out the byte that pads a chunk to an even length.
            stream.seek(position - 1)
            is_chunk = _is_chunk(header, size - position) or _is_chunk(stream.read(8), size - position + 1)
            return not (is_chunk or name[:3] in (b"ID3", b"TAG"))
        position, after_samples = position + 8 + length + length % 2, name == b"data"
    return False


def _is_chunk(header: bytes, bytes_left: int) -> bool:
    name, length = struct.unpack("<4sI", header)
    return all(32 <= letter < 127 for letter in name) and length <= bytes_left
