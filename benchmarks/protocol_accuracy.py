"""The accuracy of the protocol's measures on real voices, and the sounds that they refuse."""

import argparse
import csv
import time
import zlib
from collections import Counter

import numpy as np
import parselmouth
from capacity_signals import a_weighted_dbfs, faded, glide, lengthened, shaped_noise
from parselmouth.praat import call
from rigs.corpora import DATA, listed

from voxkiosk import audio, dsp
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.measures.capacity.frames import HISS_BANDS, HOP, MIDDLE_BANDS, Frames
from voxkiosk.measures.capacity.glide import extreme_pitch, semitones
from voxkiosk.measures.capacity.held import held_time
from voxkiosk.measures.capacity.sound_level import extreme_level
from voxkiosk.speech import phones, windows

RATE = 16_000
RANDOM = np.random.default_rng(0)
TASKS = {
    **{sound: lambda x, sound=sound: held_time(x, RATE, sound) for sound in "asz"},
    **{way: lambda x, way=way: extreme_pitch(x, RATE, way) for way in ("up", "down")},
    "soft": lambda x: extreme_level(x, RATE, "soft"),
}


def read(path):
    return dsp.resample(*audio.read(path), RATE)


def in_room(samples, snr_db=30, response=None):
    """As the endpointer cuts a take, in pink noise."""
    take = np.pad(samples, (round(0.4 * RATE), round(0.3 * RATE)))
    if response is not None:
        size = len(take) + len(response)
        take = np.fft.irfft(np.fft.rfft(take, size) * np.fft.rfft(response, size), size)[: len(take)]
    hz = np.linspace(0, RATE / 2, 400)
    noise = shaped_noise(len(take) / RATE, RATE, hz, np.maximum(hz, 50) ** -0.5, RANDOM.integers(1 << 30))
    return (take + noise * samples.std() * 10 ** (-snr_db / 20)).astype(np.float32)


class Voices:
    """One half of the speakers. The thresholds were set on the development half."""

    def __init__(self, half):
        def ours(row):
            return zlib.crc32(row["speaker"].encode()) % 2 == (half == "test")

        rated = {row["file"].stem: row for row in listed("voice") if ours(row)}
        sounds = {name: read(row["file"]) for name, row in rated.items()}
        self.parts, self.grades = {}, []
        with open(DATA / "voice/segments.csv") as table:
            for row in (row for row in csv.DictReader(table) if row["recording"] in rated):
                start, end = (round(float(row[edge]) * RATE) for edge in ("start", "end"))
                self.parts.setdefault(row["part"], []).append(sounds[row["recording"]][start:end])
                self.grades += [float(rated[row["recording"]]["grade"])] * (row["part"] == "/a/")
        self.svd = {}
        for row in filter(ours, listed("svd")):
            self.svd.setdefault(row["task"], []).append(read(row["file"]))


def show(name, results, truths, error, tolerance, unit):
    errors = np.abs(
        [error(r.value, t) for r, t in zip(results, truths, strict=True) if not isinstance(r, str)]
    )
    refused = dict(Counter(r for r in results if isinstance(r, str)))
    print(
        f"{name}: {len(results)} takes, refused {refused}, median error {np.median(errors):.2f} {unit}, "
        f"{np.sum(errors > tolerance)} over {tolerance}, "
        f"{np.sum(errors > 6 * tolerance)} over {6 * tolerance:g}, worst {errors.max():.2f}"
    )


def praat_hz(samples, ceiling, octave_cost=0.01):
    track = parselmouth.Sound(samples, RATE).to_pitch_ac(
        0.01, 60, pitch_ceiling=ceiling, octave_cost=octave_cost
    )
    return (hz := track.selected_array["frequency"])[hz > 0]


def with_pitch(vowels, ceiling):
    """Those that have one steady pitch in Praat whatever its octave cost. The others have no true value."""
    contours = [(x, np.r_[praat_hz(x, ceiling), praat_hz(x, ceiling, 0.1)]) for x in vowels if len(x) > RATE]
    steady = [(x, np.median(hz)) for x, hz in contours if len(hz) > 100 and hz.std() < 0.08 * hz.mean()]
    print(f"{len(steady)} of {len(contours)} vowels have a steady pitch in Praat")
    return steady


def durations(voices):
    vowels = [x for x in voices.parts["/a/"] if len(x) > RATE]
    truths = RANDOM.uniform(3, 20, len(vowels))
    held = [lengthened(x, RATE, seconds) for x, seconds in zip(vowels, truths, strict=True)]
    response = read(DATA / "noise/seminar_room_response.flac")
    response /= np.linalg.norm(response)
    sentences = voices.parts["away"]
    cases = {
        "quiet": [in_room(x) for x in held],
        "15 dB SNR": [in_room(x, 15) for x in held],
        "a 0.5 s breath, then more": [in_room(np.r_[x, np.zeros(RATE // 2), x[: 2 * RATE]]) for x in held],
        "the same in a seminar room": [
            in_room(np.r_[x, np.zeros(RATE // 2), x[: 2 * RATE]], 30, response) for x in held
        ],
        "words straight after": [
            in_room(np.r_[x, words * x.std() / words.std()])
            for x, words in zip(held, sentences * 2, strict=False)
        ],
    }
    for name, takes in cases.items():
        show(f"phonation time, {name}", list(map(TASKS["a"], takes)), truths, np.subtract, 0.5, "s")


def sibilants(voices):
    """The corpora hold no sustained /s/ or /z/, so each is noise with the spectrum of one in a sentence."""
    models, takes = ModelSet(), {"s": [], "z": []}
    for sentence in (x for x in voices.parts["blue"] + voices.parts["egg"] if len(x) > RATE):
        hiss_db = Frames(sentence, RATE).ratio_db(HISS_BANDS, MIDDLE_BANDS)
        window = next(windows.windows(models, sentence))
        chances = windows.posteriorgram(models, window)[:, phones.PHONES.index("S")]
        near = round((window.start_s + 0.04 * chances.argmax()) * 100) - 8
        if chances.max() > 0.5 and 3 <= near < len(hiss_db) - 23:
            centre = (near + hiss_db[near : near + 20].argmax()) * HOP
            spectrum = np.abs(np.fft.rfft(sentence[centre - 320 : centre + 320] * np.hanning(640)))
            hz = np.fft.rfftfreq(640, 1 / RATE)
            hiss = 0.01 * shaped_noise(6, RATE, hz, np.sqrt(np.convolve(spectrum**2, np.hanning(15), "same")))
            takes["s"].append(faded(hiss, RATE))
    for hiss, vowel in zip(takes["s"], voices.parts["/i/"] * 9, strict=False):
        voice = lengthened(vowel, RATE, 6)
        voice = np.fft.irfft(np.fft.rfft(voice) / (1 + (np.fft.rfftfreq(len(voice), 1 / RATE) / 500) ** 4))
        takes["z"].append(hiss + voice * 0.015 / voice.std())
    for sound, sounds in takes.items():
        results = [TASKS[sound](in_room(x, 20)) for x in sounds]
        show(f"/{sound}/", results, [6] * len(results), np.subtract, 0.5, "s")
    return takes


def bent(samples, start_hz, end_hz):
    """A real vowel, resynthesised by Praat's PSOLA along a glide."""
    manipulation = call(parselmouth.Sound(samples, RATE), "To Manipulation", 0.01, 60, 600)
    tier, seconds = call("Create PitchTier", "glide", 0, len(samples) / RATE), len(samples) / RATE
    for share in np.linspace(0, 1, 20):
        call(tier, "Add point", 0.4 + share * (seconds - 0.9), start_hz * (end_hz / start_hz) ** share)
    call([tier, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]


def sped(samples, ratio):
    """A real vowel played ever faster or slower, which keeps its roughness and moves its formants."""
    speed = ratio ** np.clip((np.arange(3 * RATE) / RATE - 0.4) / 2, 0, 1)
    fine = dsp.resample(lengthened(samples, RATE, 3 * max(ratio, 1) + 0.1), RATE, 6 * RATE)
    played = np.interp(np.arange(0, 3 * RATE, 1 / 6), np.arange(3 * RATE), np.cumsum(speed) * 6)
    return dsp.resample(np.interp(played, np.arange(len(fine)), fine).astype(np.float32), 6 * RATE, RATE)


def glides(voices):
    pitched = with_pitch(voices.parts["/a/"] + voices.svd["vowel"][::2], 600)
    high = with_pitch(voices.svd["high_vowel"], 1000)
    cases = {
        "up, PSOLA": ("up", pitched, lambda hz: hz * RANDOM.uniform(1.5, 3), True),
        "down, PSOLA": ("down", pitched, lambda hz: max(60, hz * RANDOM.uniform(0.55, 0.8)), True),
        "up, sped": ("up", pitched, lambda hz: hz * RANDOM.uniform(1.5, 3), False),
        "down, slowed": ("down", pitched, lambda hz: max(60, hz * RANDOM.uniform(0.55, 0.8)), False),
        "up, high vowels sped": ("up", high, lambda hz: min(1190, hz * RANDOM.uniform(2, 4)), False),
    }
    for name, (way, sources, target, psola) in cases.items():
        truths = [target(hz) for _, hz in sources]
        takes = [
            in_room(bent(lengthened(x, RATE, 3), hz, end) if psola else sped(x, end / hz))
            for (x, hz), end in zip(sources, truths, strict=True)
        ]
        show(f"glide {name}", list(map(TASKS[way], takes)), truths, semitones, 1, "semitones")
        plain = [
            (np.max if way == "up" else np.min)(hz if len(hz := praat_hz(x, 1300)) else [1]) for x in takes
        ]
        print(
            "    Praat's own extreme is over 6 semitones out in",
            np.sum(np.abs(12 * np.log2(np.divide(plain, truths))) > 6),
        )
    truths = np.geomspace(300, 1190, 60)
    takes = [
        in_room(
            glide(
                RATE,
                RANDOM.uniform(90, 230),
                hz,
                RANDOM.uniform(0.8, 3),
                name="aiu"[n % 3],
                breath_db=-15,
                alternation=0.3 * (n % 2),
            )
        )
        for n, hz in enumerate(truths)
    ]
    show("glide up, synthetic", list(map(TASKS["up"], takes)), truths, semitones, 1, "semitones")


def levels(voices):
    vowels = [lengthened(x, RATE, 3) for x in voices.parts["/a/"] if len(x) > RATE]
    for effort, extreme in (("soft", min), ("loud", max)):
        truths = [extreme(a_weighted_dbfs(x, RATE, np.arange(0.05, 1.96, 0.05), 1)) for x in vowels]
        for snr_db in (30, 12):
            results = [extreme_level(in_room(x, snr_db), RATE, effort) for x in vowels]
            show(f"{effort} level against Praat, {snr_db} dB SNR", results, truths, np.subtract, 0.5, "dB")


def wrong_sounds(voices, held_sibilants):
    noises = [read(path) for path in sorted((DATA / "noise/audio").iterdir())]
    sounds = {
        "sentences": [x for part in ("away", "lemon", "blue") for x in voices.parts[part][::3]],
        "German greetings": voices.svd["speech"][::3],
        "household noise": [noise[at * RATE : (at + 4) * RATE] for noise in noises for at in range(0, 56, 4)],
        "/a/": voices.parts["/a/"],
        "/a/, German": voices.svd["vowel"],
        "/i/": voices.parts["/i/"],
        **{f"/{sound}/": takes[::2] for sound, takes in held_sibilants.items()},
    }
    print("Accepted as:", *TASKS, sep="\t")
    for name, clips in sounds.items():
        takes = [in_room(x) for x in clips]
        counts = [sum(not isinstance(task(x), str) for x in takes) for task in TASKS.values()]
        print(f"{name} ({len(takes)})", *counts, sep="\t")


def speed():
    for name, task, sound in (("phonation", "a", None), ("glide", "up", None), ("level", "soft", None)):
        for seconds in (3, 60 if task == "a" else 15):
            sound = in_room(glide(RATE, 150, 400 if task == "up" else 150, seconds - 0.8))
            start = time.process_time()
            TASKS[task](sound)
            print(f"{name}, {seconds} s: {1000 * (time.process_time() - start):.0f} ms of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["development", "test"], default="test")
    parser.add_argument("--only", choices=["durations", "glides", "levels", "refusals"])
    options = parser.parse_args()
    chosen = Voices(options.half)
    parts = {
        "durations": durations,
        "glides": glides,
        "levels": levels,
        "refusals": lambda voices: wrong_sounds(voices, sibilants(voices)),
    }
    for part in [options.only] if options.only else parts:
        parts[part](chosen)
    speed()
