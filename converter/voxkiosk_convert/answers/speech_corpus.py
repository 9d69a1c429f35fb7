"""A synthetic corpus for the phone model: rich in lone words and short phrases, which read speech lacks."""

import csv
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile

from voxkiosk.durable import replacing
from voxkiosk_convert.answers.synthetic_speech import RATE, VOICES, speak

EVERYDAY = (
    "yes no yeah nope okay maybe never always sometimes both either neither zero one two three four five "
    "six seven eight nine ten eleven twelve thirteen fourteen fifteen twenty thirty forty fifty hundred"
).split()
# Piper sounds the most like people, and espeak-ng the least.
_SHARE = {"piper": 4.0, "flite": 2.0, "espeak": 0.5}


def phrases(sentences: Sequence[str], rng: random.Random) -> Iterator[str]:
    """Without end: whole sentences, and words of their vocabulary alone or in short runs."""
    plain = [s for s in sentences if re.fullmatch(r"[A-Za-z' ,.?!]{8,70}", s)]
    vocabulary = sorted({word for s in plain for word in re.findall(r"[a-z']{2,}", s.lower())})
    while True:
        kind = rng.random()
        if kind < 0.08:
            yield rng.choice(EVERYDAY)
        elif kind < 0.4:
            yield rng.choice(vocabulary)
        elif kind < 0.75:
            yield " ".join(rng.sample(vocabulary, rng.randint(2, 5)))
        else:
            yield rng.choice(plain)


def write_corpus(sentences: Sequence[str], folder: Path, count: int) -> Path:
    """Speaks `count` phrases into the folder, skipping those already there, and returns the manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    shares = [_SHARE[voice.split(":")[0]] for voice in VOICES]
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file)
        manifest.writerow(["file", "speaker", "text"])
        for number, text in zip(range(count), phrases(sentences, rng), strict=False):
            voice, clip = rng.choices(VOICES, shares)[0], folder / f"{number}.flac"
            if not clip.exists():
                with replacing(clip) as sound:
                    soundfile.write(sound, speak(text, voice, random.Random(number)), RATE, format="FLAC")
            manifest.writerow([clip.name, voice, text])
    return folder / "manifest.csv"
