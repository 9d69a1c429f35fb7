"""CPU time and peak memory of typed answers, readings, lessons and the protocol, at two sizes.

python benchmarks/features.py DATA [WORD]    WORD picks the rows whose names hold it
"""

import csv
import itertools
import json
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from timing import RATE, VOXKIOSK, milliseconds, process

from voxkiosk import Grader, ReadingScorer, Tagger
from voxkiosk.measures.capacity.glide import extreme_pitch
from voxkiosk.measures.capacity.held import held_time
from voxkiosk.measures.capacity.sound_level import extreme_level
from voxkiosk.speech.normalise import words_of
from voxkiosk.tables import read_rows
from voxkiosk_convert.markdown import table
from voxkiosk_convert.reading.corpus import learners
from voxkiosk_convert.sounds import load

AMOUNTS = """name = "amounts"
[[question]]
id = "date"
prompt = "Which day would suit you?"
type = "date"
[[question]]
id = "time"
prompt = "What time would suit you?"
labels = { early = "before ten am", noon = "between eleven am and two pm", late = "after three pm" }
"""


class Inputs:
    """Each method gives an input of that size."""

    def __init__(self, data, folder):
        self.data, self.folder = data, folder
        self.amounts = self.written("amounts.toml", AMOUNTS)
        self.requests = self.texts("clinc150")
        self.config = self.written("kiosk.toml", 'pack = "clinic"\n')
        (folder / "voxkiosk-state").mkdir()

    def written(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def texts(self, corpus, **wanted):
        rows = read_rows(self.data / f"text/{corpus}.csv", ["text"])
        return [row["text"] for row in rows if all(row[key] == value for key, value in wanted.items())]

    def lines(self, count, corpus, **wanted):
        return list(itertools.islice(itertools.cycle(self.texts(corpus, **wanted)), count))

    def saved(self, samples):
        soundfile.write(self.folder / "take.flac", samples.clip(-1, 1), RATE)
        return self.folder / "take.flac"

    def reading(self, seconds):
        takes, texts = [], []
        for one in learners(self.data)[-590::4]:
            if sum(map(len, takes)) + len(take := load(one.file)) > seconds * RATE:
                break
            takes.append(take)
            texts.append(one.text)
        return np.concatenate(takes), ". ".join(texts)

    def voice(self, seconds):
        files = sorted((self.data / "voice/audio").iterdir())[100:120]
        return np.resize(np.concatenate([load(file) for file in files]), seconds * RATE)

    def vowel(self, seconds):
        """A clinical /a/, played to and fro, between two silences."""
        held = load(self.data / "voice/audio/BL03.flac")[round(22.5 * RATE) : round(25.5 * RATE)]
        samples = np.pad(np.pad(held, (0, (seconds - 4) * RATE), "reflect"), RATE // 2)
        return samples + np.random.default_rng(0).normal(0, 1e-4, len(samples)).astype(np.float32)

    def phrases(self, count):
        return [" ".join(words_of(text)[-6:]) for text in self.requests[:: len(self.requests) // count]]

    def sheet(self, rows):
        with open(self.folder / "lesson.csv", "w") as file:
            csv.writer(file).writerow(["Type", "Question", "Right answers"])
            for number, text in enumerate(self.phrases(rows)[:rows]):
                kind = ("", "exact", "read")[number % 3]
                csv.writer(file).writerow([kind, "" if kind == "read" else f"Say request {number}.", text])
        return self.folder / "lesson.csv"

    def pack(self, questions, labels):
        phrases, lines = iter(self.phrases(3 * questions * labels)), ['name = "many"']
        for question in range(questions):
            lines += ["[[question]]", f'id = "q{question}"', 'prompt = "How can I help?"']
            lines += [f"labels.l{n} = {json.dumps([next(phrases) for _ in range(3)])}" for n in range(labels)]
        return self.written("many.toml", "\n".join(lines))


def command(*arguments, lines=None):
    return process(VOXKIOSK, *arguments, input=lines and "\n".join(lines), check=arguments[1] != "check")


def call(job, *arguments):
    """With its models loaded. The memory is that of Python's objects and arrays."""
    tracemalloc.start()
    job(*arguments)
    peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return milliseconds(job, *arguments), peak_mb


def jobs(given):
    """By name, the usual size and what measures a size."""

    def typed(pack, question, lines):
        return command("tag", "--pack", pack, "--question", question, "--text", "-", "--json", lines=lines)

    def reading(seconds):
        samples, text = given.reading(seconds)
        return command("reading", "--text", text, given.saved(samples))

    def scored(seconds):
        samples, text = given.reading(seconds)
        scorer.score(samples[: 2 * RATE], RATE, "hello")
        return call(scorer.score, samples, RATE, text)

    def long_answer(words):
        tagger.tag_text("not that I know of", "clinic", "blood")
        return call(
            tagger.tag_text,
            " ".join(" ".join(given.texts("consultations")).split()[:words]),
            "clinic",
            "blood",
        )

    def graded(seconds):
        grader.grade(given.voice(3), RATE)
        return call(grader.grade, given.voice(seconds), RATE)

    def added(seconds):
        who = "--person", f"p{seconds}", "--date", "2026-01-01", "--config", given.config
        return command("add", *who, given.saved(given.voice(seconds)))

    scorer, tagger, grader = ReadingScorer(), Tagger(), Grader()
    return {
        "`tag --text -`, indirect answers": (
            300,
            lambda n: typed("interview", "experience", given.lines(n, "circa")),
        ),
        "The same with `alert`, patients' answers": (
            180,
            lambda n: typed("clinic", "blood", given.lines(n, "consultations")),
        ),
        "The same with a `type`, dates": (
            300,
            lambda n: typed(given.amounts, "date", given.lines(n, "values", type="date")),
        ),
        "The same with amounts as labels, times": (
            150,
            lambda n: typed(given.amounts, "time", given.lines(n, "values", type="time")),
        ),
        "`Tagger.tag_text`, words in an answer": (60, long_answer),
        "`reading`, seconds": (12, reading),
        "`ReadingScorer.score`, seconds": (12, scored),
        "`pack import`, rows": (
            20,
            lambda n: command("pack", "import", given.sheet(n), "--out", given.folder / f"lesson{n}"),
        ),
        "`pack check`, questions of 4 labels": (30, lambda n: command("pack", "check", given.pack(n, 4))),
        "`pack check`, labels of one question": (30, lambda n: command("pack", "check", given.pack(1, n))),
        "`Grader.grade`, seconds": (20, graded),
        "`add`, seconds": (20, added),
        "`report` of a file, seconds": (
            20,
            lambda n: command("report", given.saved(given.voice(n)), "-o", "-"),
        ),
        "Phonation time, seconds": (6, lambda n: call(held_time, given.vowel(n), RATE, "a")),
        "Pitch range, seconds": (6, lambda n: call(extreme_pitch, given.vowel(n), RATE, "up")),
        "Loudness range, seconds": (6, lambda n: call(extreme_level, given.vowel(n), RATE, "loud")),
    }


def main(data, word=""):
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, *("{}: {:.0f} ms, {:.0f} MB".format(size, *job(size)) for size in (usual, 10 * usual))]
            for name, (usual, job) in jobs(Inputs(Path(data), Path(folder))).items()
            if word in name
        ]
    print(table(["Job, and what grows", "Usual", "10 times"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
