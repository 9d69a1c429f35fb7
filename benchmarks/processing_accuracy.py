"""How often `doctor` notices automatic gain and noise suppression, and how often it is wrong to.

Each case is a clinical /a/ in its own room's noise, as `doctor --voice` asks for it. The thresholds were
set on the speakers that `--development` uses, and the documented figures are of the others.
"""

import csv
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from rigs.corpora import DATA, heard, listed
from rigs.processors import as_int16, ffmpeg, speex
from rigs.voices import RATE
from scipy.signal import fftconvolve

from voxkiosk.measures.capacity.processing import signs_around_vowel, signs_in_room

SETTLING_S = 5  # a processor has been running before the test begins
TAKE_S = 10
SELF_NOISE = 10 ** (-85 / 20)  # a microphone's own
_FRAME = 512


def webrtc(program, suppression, gain, samples):
    command = [program, str(suppression), str(gain)]
    given = subprocess.run(command, input=as_int16(samples).tobytes(), capture_output=True, check=True)
    return np.frombuffer(given.stdout, np.int16) / np.float32(32768)


def processors(folder):
    program, library = folder / "webrtc_filter", "webrtc-audio-processing"
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", library], text=True).split()
    subprocess.run(
        ["g++", "-w", Path(__file__).with_name("webrtc_filter.cc"), *flags, "-o", program], check=True
    )
    return {
        "none": lambda samples: samples,
        "WebRTC, suppression": partial(webrtc, program, 1, 0),
        "WebRTC, gain": partial(webrtc, program, 0, 1),
        "WebRTC, both": partial(webrtc, program, 1, 1),
        "Speex, suppression": partial(speex, suppression=True, gain=False),
        "Speex, gain": partial(speex, suppression=False, gain=True),
        "Speex, both": partial(speex, suppression=True, gain=True),
        "FFmpeg afftdn": partial(ffmpeg, name="afftdn", options="tn=1"),
        "FFmpeg agate": partial(ffmpeg, name="agate", options="threshold=0.01"),
        "FFmpeg dynaudnorm": partial(ffmpeg, name="dynaudnorm", options="f=100:g=15"),
        "FFmpeg speechnorm": partial(ffmpeg, name="speechnorm", options="e=12"),
    }


def room_noise(recording, count, random):
    """Noise with the spectrum of the recording's quietest tenth."""
    frames = recording[: len(recording) // _FRAME * _FRAME].reshape(-1, _FRAME)
    frames = frames[np.argsort(frames.var(axis=1))]
    frames = frames[frames.var(axis=1) > 0][: len(frames) // 10]
    taper = np.hanning(_FRAME)
    density = np.mean(np.abs(np.fft.rfft(frames * taper)) ** 2, axis=0) / np.sum(taper**2)
    spectrum = np.fft.rfft(random.normal(size=count))
    shape = np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(density)), np.sqrt(density))
    return np.fft.irfft(spectrum * shape, count)


def cases(development):
    """Each speaker's take in three rooms, after `SETTLING_S` of that room."""
    with open(DATA / "voice/segments.csv") as file:
        vowels = {row["recording"]: row for row in csv.DictReader(file) if row["part"] == "/a/"}
    noises = [
        heard(DATA / f"noise/audio/{name}.opus")
        for name in ("doing_the_dishes", "exercise_bike", "running_tap")
    ]
    response = heard(DATA / "noise/seminar_room_response.flac")
    count = (SETTLING_S + TAKE_S + 2) * RATE  # a filter that looks ahead fades at the end
    for row in listed("voice"):
        seed, vowel = zlib.crc32(row["speaker"].encode()), vowels.get(row["file"].stem)
        if (seed % 2 == 0) != development or not vowel or float(vowel["end"]) - float(vowel["start"]) < 3:
            continue
        recording, random = heard(row["file"]), np.random.default_rng(seed)
        first, last = (round(float(vowel[key]) * RATE) for key in ("start", "end"))
        voice = recording[first:last][: 5 * RATE]
        edge = np.minimum(1, np.minimum(np.arange(len(voice)), np.arange(len(voice))[::-1]) / (RATE / 20))
        start = round((SETTLING_S + random.uniform(1.5, 2.5)) * RATE)
        # Some recordings had their pauses cut out, so that their quietest tenth is voice.
        own = room_noise(recording, count, random)
        own *= min(1, voice.std() / own.std() * 10 ** (-30 / 20))
        own[start : start + len(voice)] += voice * edge
        level = voice.std()
        noise = np.resize(np.roll(noises[seed // 2 % 3], -seed % (30 * RATE)), count)
        echoing = fftconvolve(own, response)[:count]
        rooms = {
            "clinic": own,
            "echo": echoing * own.std() / echoing.std(),
            "household": own + noise * level / noise.std() * 10 ** (-random.uniform(25, 40) / 20),
        }
        scale = 10 ** (random.uniform(-36, -20) / 20) / level
        for name, take in rooms.items():
            yield name, (take * scale + random.normal(0, SELF_NOISE, count)).astype(np.float32)


def main():
    verdicts = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        every = processors(Path(folder))
        for number, (room, take) in enumerate(cases("--development" in sys.argv)):
            # Every room goes unprocessed, and one of each speaker's three goes through the processors.
            for name, processor in list(every.items())[: None if number % 3 == number // 3 % 3 else 1]:
                samples = as_int16(processor(take)) / np.float32(32768)
                quiet, spoken = samples[(SETTLING_S - 2) * RATE :][: 2 * RATE], samples[SETTLING_S * RATE :]
                found = signs_in_room(quiet, RATE), signs_around_vowel(spoken[: TAKE_S * RATE], RATE)
                verdicts[f"none, {room}" if name == "none" else name].append(found)
    print(
        "| Processing | Takes | `doctor` warns | `--voice` warns | `--voice` cannot judge |\n"
        + "|---" * 5
        + "|"
    )
    for name, found in sorted(verdicts.items(), key=lambda item: not item[0].startswith("none")):
        counts = [(bool(room), bool(voice), voice is None) for room, voice in found]
        print(
            f"| {name} | {len(found)} | "
            + " | ".join(f"{share:.0%}" for share in np.mean(counts, axis=0))
            + " |"
        )


if __name__ == "__main__":
    main()
