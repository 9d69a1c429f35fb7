"""Endpointing on real speech in noise, with the real tagger. Times are in audio, without the analysis."""

import numpy as np
from rigs.corpora import heard, listed, loud_part
from rigs.voices import RATE, at_level, hum, silence

from voxkiosk import Tagger
from voxkiosk.packs import Pack
from voxkiosk.visit.endpointer import Endpointer, Utterance

PACK = Pack(
    name="p", question=[{"id": "q", "prompt": "Is that right?", "labels": {"yes": "yes", "no": "no"}}]
)
QUESTION = PACK.questions[0]
CHUNK = 640
ROOM_S = 60
COUNT, EMPTY_ROOMS = 30, 300
random = np.random.default_rng(0)


def spoken(path):
    samples = heard(path)
    return at_level(samples[loud_part(samples)])


def whispered(samples):
    """Keeps the spectral envelope, without its lowest part, and replaces the voice with noise."""
    window, hertz = np.hanning(512), np.fft.rfftfreq(512, 1 / RATE)
    padded, whisper = np.pad(samples, (256, 512)), np.zeros(len(samples) + 768)
    for start in range(0, len(samples) + 256, 128):
        power = np.convolve(
            np.abs(np.fft.rfft(padded[start : start + 512] * window)) ** 2, np.ones(9), "same"
        )
        spectrum = np.sqrt(power) * hertz**2 / (hertz**2 + 700**2) * np.exp(2j * np.pi * random.random(257))
        whisper[start : start + 512] += np.fft.irfft(spectrum) * window
    return at_level(whisper[256:-512])


def with_pause(samples):
    first, second = np.array_split(samples, 2)
    return np.concatenate([first[loud_part(first)], silence(2), second[loud_part(second)]])


def listen(speech, lead_s, room, analyse, is_final):
    """The ending, how long after the speech it came, and the speech with 0.3 s of the room around it."""
    offset, start = random.integers(len(room) // 2), int(lead_s * RATE)
    mixed = room[offset:].copy()
    mixed[start : start + len(speech)] += speech
    listener = Endpointer(QUESTION, RATE, analyse, is_final)
    for end in range(CHUNK, len(mixed), CHUNK):
        if ending := listener.push(mixed[end - CHUNK : end, None]):
            ideal = mixed[max(0, start - 4800) : start + len(speech) + 4800]
            return ending, (end - start - len(speech)) / RATE, ideal
    raise AssertionError("a take did not end")


def main():
    tagger = Tagger()
    rows = [row for row in listed("answers/yesno") if row["label"] != "nomatch"]
    words = [(spoken(row["file"]), row["label"]) for row in random.choice(rows, COUNT, replace=False)]
    sentences = [
        spoken(row["file"]) for row in random.choice(listed("speech/learners"), COUNT, replace=False)
    ]
    babble = sum(np.resize(spoken(row["file"]), ROOM_S * RATE) for row in listed("speech/librispeech")[20:28])

    def tag(samples):
        return tagger.tag(samples, RATE, PACK, "q")

    def labels(words, lead_s, room):
        live = ideal = 0
        waits = []
        for word, label in words:
            ending, wait_s, cut = listen(word, lead_s, room, lambda t: tag(t.samples), QUESTION.is_whole)
            live += isinstance(ending, Utterance) and ending.analysis.label == label
            ideal += tag(cut).label == label
            waits.append(wait_s)
        return f"{live} ({ideal}), {np.median(waits):.2f} s"

    print(f"Of {COUNT}: right labels (with the word cut out ideally), and the median wait.")
    print("| Room | Word at the prompt | Whisper | 2 s pause: waited; ended in 4 s | Empty room: no take |")
    for name, noise, snr_db in (("Fan", hum(ROOM_S), 30), ("Fan", hum(ROOM_S), 10), ("Babble", babble, 15)):
        room = at_level(noise, -snr_db)
        waits = [listen(with_pause(s), 1, room, lambda take: None, bool)[1] for s in sentences]
        empty = [listen(silence(0), 0, room, lambda take: None, bool)[0] for _ in range(EMPTY_ROOMS)]
        cells = (
            labels(words, 0, room),
            labels([(whispered(word), label) for word, label in words], 1, room),
            f"{sum(wait > 0 for wait in waits)}; {sum(wait < 4 for wait in waits)}",
            f"{sum(not isinstance(ending, Utterance) for ending in empty)} of {EMPTY_ROOMS}",
        )
        print(f"| {name}, {snr_db} dB down | " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
