"""Reads audio files.

Users' files, other than plain WAV, are decoded by FFmpeg through PyAV. Its wheels hold GPL code and add about
30 MB to a process, so the daemon never imports it, and reads its own clips and prompts with `read_clip`.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

import numpy as np

from voxkiosk.audio.arrays import Samples, as_floats, checked_rate, covariance_of, mixing_weights
from voxkiosk.audio.wav import plain_wav
from voxkiosk.errors import AudioError

MAX_MINUTES = 15
_MAX_PIPED_BYTES = 1 << 30
_BLOCK_FRAMES = 4096


class FormatError(AudioError):
    """A decoder does not know the file."""


@dataclass(frozen=True)
class AudioFile:
    samples: Samples
    """Mixed down to one channel."""
    rate: int
    lossy_codec: str | None
    """FFmpeg's name for the codec, unless it is lossless."""
    created: datetime | None
    """When the recorder says that it made the file. Phones write this in m4a and 3gp."""


def decode(path: str | os.PathLike[str]) -> AudioFile:
    """The first audio track of a file or a pipe, as far as it decodes. The content decides the format."""
    with _opened(path) as stream:
        if stream.read(4) == b"RIFX":  # big-endian WAV, which FFmpeg refuses or misreads
            return AudioFile(*_by_libsndfile(stream), None, None)
        if wav := plain_wav(stream):
            return AudioFile(_mixed_down(wav.blocks, wav.rate), wav.rate, None, None)
        from voxkiosk.audio.ffmpeg import Track

        track = Track(stream)
        return AudioFile(_mixed_down(track.blocks, track.rate), track.rate, track.lossy_codec, track.created)


def read(path: str | os.PathLike[str]) -> tuple[Samples, int]:
    """The samples and the rate of `decode(path)`."""
    file = decode(path)
    return file.samples, file.rate


def read_clip(path: str | os.PathLike[str]) -> tuple[Samples, int]:
    """As `read`, for the daemon: through libsndfile, which knows WAV, FLAC, Ogg and MP3."""
    with _opened(path) as stream:
        return _by_libsndfile(stream)


def _by_libsndfile(stream: BinaryIO) -> tuple[Samples, int]:
    import soundfile

    class Sequential(soundfile.SoundFile):
        def __init__(self) -> None:
            stream.seek(0)
            super().__init__(os.dup(stream.fileno()))  # libsndfile closes a descriptor that it fails to open

        def seekable(self) -> bool:
            """Otherwise soundfile seeks after each read, which garbles MP3 and cuts a streamed FLAC short."""
            return False

    def blocks() -> Iterator[Samples]:
        with Sequential() as sound, contextlib.suppress(soundfile.LibsndfileError):  # a cut-off file
            while len(block := sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                yield block

    try:
        with Sequential() as sound:
            rate = sound.samplerate
    except soundfile.LibsndfileError as error:
        raise FormatError(error.error_string) from error
    return _mixed_down(blocks, rate), rate


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A seekable stream. Any fault while it is open becomes an `AudioError` that names the file."""
    name = os.fspath(path)
    try:
        with contextlib.ExitStack() as stack:
            stream: BinaryIO = stack.enter_context(open(name, "rb", buffering=0))
            if not stream.seekable():  # an m4a file keeps its index at the end
                pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile(buffering=0))
                while chunk := pipe.read(1 << 20):
                    if stream.tell() + stream.write(chunk) > _MAX_PIPED_BYTES:
                        raise AudioError(f"more than the limit of {_MAX_PIPED_BYTES >> 30} GiB was piped in")
            if not stream.seek(0, os.SEEK_END):
                raise AudioError("the file is empty")
            stream.seek(0)
            yield stream
    except OSError as error:
        raise AudioError(f"{name}: {error.strerror or error}") from error
    except FormatError as error:
        raise AudioError(f"{name} is not an audio file that can be read: {error}") from error
    except ValueError as error:  # AudioError, or a name that no file can have
        raise AudioError(f"{name}: {error}") from error


def _mixed_down(decoded: Callable[[], Iterable[Samples]], rate: int) -> Samples:
    """`decoded` gives `(frames, channels)` blocks from the start, each time that it is called."""
    limit = MAX_MINUTES * 60 * checked_rate(rate)
    held: list[Samples] = []
    frames, covariance = 0, np.zeros(())
    for block in map(as_floats, decoded()):
        if (frames := frames + len(block)) > limit:
            raise AudioError(f"the recording is longer than the limit of {MAX_MINUTES} minutes")
        if block.shape[1] > 1:
            covariance = covariance + covariance_of(block)
        if block.shape[1] <= 2:  # more channels are decoded a second time, to save memory
            held.append(block)
    if not frames:
        raise AudioError("the file holds no samples")
    if not covariance.ndim:
        return np.concatenate(held).reshape(-1)
    weights = mixing_weights(covariance)
    return np.concatenate([block @ weights for block in held or decoded()])
