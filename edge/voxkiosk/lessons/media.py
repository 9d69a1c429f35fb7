"""A lesson's pictures and sounds: found beside its sheet or synthesised, and stored under their hashes."""

import hashlib
import io
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np
import soundfile

from voxkiosk import audio, dsp
from voxkiosk.errors import AudioError, DataError
from voxkiosk.speech.normalise import words_of

RATE = 16000
Voice = Callable[[str], audio.Samples]
"""Speaks a text at `RATE`."""

_PICTURE_PIXELS = (1024, 768)
_MAX_SOUND_S = 120
_MAX_FILES_SEARCHED = 20_000
_PAUSE_S = 0.6
_CURRENCIES = {"£": "pounds", "€": "euros"}  # Flite reads ASCII only


def flite(text: str) -> audio.Samples:
    """Flite's clearest voice, a little slowed for learners. It runs as a program of its own."""
    if not (program := shutil.which("flite")):
        raise DataError("prompts cannot be spoken, as the program flite is not installed")
    text = re.sub(r"([£€])([\d,.]*\d)", lambda price: f"{price[2]} {_CURRENCIES[price[1]]}", text)
    with tempfile.TemporaryDirectory() as folder:
        script, wave = Path(folder, "text"), Path(folder, "speech.wav")
        script.write_bytes(normalize("NFKD", text.replace("\u2019", "'")).encode("ascii", "ignore"))
        options = ["-voice", "rms", "--setf", "duration_stretch=1.1", "-f", str(script), "-o", str(wave)]
        if subprocess.run([program, *options], capture_output=True, check=False).returncode:
            raise DataError(f"flite could not speak {text[:40]!r}")
        return dsp.resample(*audio.read_clip(wave), RATE)


class Media:
    """Writes into `folder`, and gives paths as they read from its parent. Raises `DataError`."""

    def __init__(self, beside: Path, folder: Path, voice: Voice) -> None:
        self._beside, self._folder, self._voice = beside, folder, voice
        self._spoken: dict[str, audio.Samples] = {}

    def picture(self, source: str | bytes) -> str:
        """From a file's name, or from a picture's bytes. It is turned upright, and shrunk to fit a screen."""
        from PIL import Image, ImageOps

        name = f"the picture {source!r}" if isinstance(source, str) else "the picture"
        file = self._find(source, "picture") if isinstance(source, str) else io.BytesIO(source)
        try:
            with Image.open(file, formats=["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]) as opened:
                opened.draft("RGB", _PICTURE_PIXELS)
                upright = ImageOps.exif_transpose(opened).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise DataError(f"{name} cannot be opened; save it as JPEG or PNG") from error
        upright.thumbnail(_PICTURE_PIXELS)
        flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
        flat.save(coded := io.BytesIO(), "WEBP", quality=85)
        return self._stored(coded.getvalue(), coded.getvalue(), ".webp")

    def recording(self, name: str) -> audio.Samples:
        try:
            samples, rate = audio.read(self._find(name, "sound file"))
        except AudioError as error:
            raise DataError(f"the sound file {name!r} cannot be played; save it as MP3 or WAV") from error
        if len(samples) > _MAX_SOUND_S * rate:
            raise DataError(f"the sound file {name!r} is longer than the limit of {_MAX_SOUND_S} seconds")
        if np.abs(samples).max() < 1e-3:
            raise DataError(f"the sound file {name!r} is silent")
        return dsp.resample(samples, rate, RATE)

    def spoken(self, text: str) -> audio.Samples:
        if not all(word.isascii() for word in words_of(text)):
            raise DataError(f"{text[:40]!r} cannot be spoken, as it is not in English letters")
        if text not in self._spoken:
            self._spoken[text] = self._voice(text)
        return self._spoken[text]

    def sound(self, parts: Sequence[audio.Samples]) -> str:
        """The parts at one level, with a pause between each two."""
        pause = np.zeros(round(_PAUSE_S * RATE), np.float32)
        levelled = [part * (0.7 / max(np.abs(part).max(initial=0), 1e-3)) for part in parts]
        samples = np.concatenate([piece for part in levelled for piece in (pause, part)][1:])
        # Opus is smaller, but takes longer to encode than the speech takes to synthesise.
        with soundfile.SoundFile(coded := io.BytesIO(), "w", RATE, 1, "VORBIS", format="OGG") as file:
            for start in range(0, len(samples), RATE):  # libvorbis puts a whole write on the stack
                file.write(samples[start : start + RATE])
        return self._stored(samples.tobytes(), coded.getvalue(), ".ogg")  # an Ogg stream has a random id

    def _stored(self, identity: bytes, content: bytes, suffix: str) -> str:
        self._folder.mkdir(exist_ok=True)
        (path := self._folder / (hashlib.sha256(identity).hexdigest()[:16] + suffix)).write_bytes(content)
        return f"{self._folder.name}/{path.name}"

    @cached_property
    def _files(self) -> list[Path]:
        found = (path for depth in ("*", "*/*", "*/*/*") for path in self._beside.glob(depth))
        return [path for path in islice(found, _MAX_FILES_SEARCHED) if path.name[0] != "." and path.is_file()]

    def _find(self, written: str, what: str) -> Path:
        """In any letter case, with or without its ending, or by the end of a path on another computer."""
        wanted = [normalize("NFC", part).casefold() for part in PureWindowsPath(written.strip('"')).parts]

        def closeness(path: Path) -> tuple[int, int]:
            own = [normalize("NFC", part).casefold() for part in path.relative_to(self._beside).parts]
            is_picture = path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".heic")
            is_sound = path.suffix.lower() in (".wav", ".mp3", ".m4a", ".ogg", ".opus", ".flac")
            if (is_picture if what == "picture" else is_sound) and [own[-1].rpartition(".")[0]] == wanted[
                -1:
            ]:
                own[-1] = wanted[-1]
            shared = max(n for n in range(min(len(own), len(wanted)) + 1) if not n or own[-n:] == wanted[-n:])
            return shared, -len(own)

        ranked = sorted(((closeness(path), path) for path in self._files), reverse=True)
        if not ranked or not ranked[0][0][0]:
            raise DataError(f"the {what} {written!r} was not found; put it in the same folder as the sheet")
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            one, two = sorted(str(path.relative_to(self._beside)) for _, path in ranked[:2])
            raise DataError(f"the {what} {written!r} could be {one} or {two}; write which")
        return ranked[0][1]
