"""The work left after a take's last word, and all the work on it, when it is analysed as it grows.

PYTHONPATH=tests python benchmarks/live_work.py DATA
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from rigs.corpora import loud_part
from rigs.live import Engines, listen
from rigs.voices import at_level, in_room, silence
from timing import RATE, answers, milliseconds

from voxkiosk import ReadingScorer, Tagger
from voxkiosk.daemon.engines import REST_AFTER_S, Models
from voxkiosk.packs import Pack, load_pack
from voxkiosk.tasks.base import Context, Take
from voxkiosk_convert.markdown import table
from voxkiosk_convert.reading.corpus import learners
from voxkiosk_convert.sounds import load

TAKES, LEAD_S = 10, 0.5


def with_step(**keys):
    return Pack(name="live", question=[{"id": "q", "max_s": 90, **keys}])


def row(name, engines, takes, one_pass):
    """Each take is its samples and its pack. Each figure is a median, and then the worst take's."""
    left, passes = [], []
    for samples, pack in takes:
        samples = in_room(silence(LEAD_S), at_level(samples), silence(1))
        _, work = listen(engines, pack, "q", samples, RATE)
        left.append(1000 * sum(one.cpu_s for one in work if one.at_s > len(samples) / RATE - 1))
        passes.append(1000 * sum(one.cpu_s for one in work) / milliseconds(one_pass, samples, pack))
    return name, f"{np.median(left):.0f}, {max(left):.0f}", f"{np.median(passes):.2f}, {max(passes):.2f}"


def with_pauses(speech, pause_s):
    """25 s in all, with eight pauses."""
    parts = np.array_split(speech[: round((25 - 8 * pause_s) * RATE)], 9)
    return np.concatenate([piece for part in parts for piece in (silence(pause_s), part)][1:])


def answer_rows(data):
    engines, question = Engines(), load_pack("interview").question("experience")
    pack, tagger = with_step(prompt=question.prompt, labels=question.labels), Tagger()
    passages = answers(data)["10 s"]
    talks = [np.concatenate(np.roll(passages, -start, axis=0)[:6]) for start in range(0, 2 * TAKES, 2)]
    cases = {f"An answer of {s} s": [talk[: s * RATE] for talk in talks] for s in (4, 10, 25, 60)}
    cases |= {f"25 s with eight pauses of {s} s": [with_pauses(t, s) for t in talks] for s in (0.6, 1.7)}
    listen(engines, pack, "q", passages[-1], RATE), tagger.tag(passages[-1], RATE, pack, "q")
    for name, takes in cases.items():
        yield row(name, engines, [(take, pack) for take in takes], lambda s, p: tagger.tag(s, RATE, p, "q"))


def reading_rows(data):
    engines, scorer = Engines(), ReadingScorer()
    sentences = [(load(one.file), one.text) for one in learners(data)[-400:]]
    sentences = [(samples[loud_part(samples)], text) for samples, text in sentences]

    def passage(start, seconds):
        own = sentences[start:]
        own = own[: max(1, np.searchsorted(np.cumsum([len(s) / RATE + 0.4 for s, _ in own]), seconds))]
        samples = np.concatenate([part for sentence, _ in own for part in (silence(0.4), sentence)][1:])
        return samples, with_step(task="read", text=". ".join(text for _, text in own))

    def one_pass(samples, pack):
        scorer.score(samples, RATE, pack.questions[0].text)

    for seconds in (4, 25, 60):
        starts = [n for n, (s, _) in enumerate(sentences) if seconds > 4 or 3.5 < len(s) / RATE < 4.1]
        takes = [passage(start, seconds) for start in starts[:: len(starts) // (TAKES + 1)][:TAKES]]
        for _, pack in takes:  # as the daemon does when it starts
            for own in (scorer, engines.get(ReadingScorer)):
                own.prepare(pack.questions[0].text)
        samples, pack = takes[-1]
        listen(engines, pack, "q", samples[: 5 * RATE], RATE), one_pass(samples[: 5 * RATE], pack)
        yield row(f"A reading of {seconds} s", engines, takes, one_pass)


def two_core_rows(data):
    """The daemon's own models, which choose their threads by the cores that they may use."""
    pack, cores, daemons = load_pack("interview"), sorted(os.sched_getaffinity(0)), {}
    question = pack.question("experience")
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        daemons[count] = Models(None, pack)

    def wall_ms(count, samples):
        os.sched_setaffinity(0, cores[:count])
        for _ in range(2):
            daemons[count].rest(question)
            time.sleep(REST_AFTER_S)
        daemons[count].rest(question)
        start = time.perf_counter()
        question.analyse(Take(question, samples, RATE), Context(daemons[count], pack))
        return 1000 * (time.perf_counter() - start)

    for name, takes in list(answers(data).items())[:3]:
        one, two = np.median([[wall_ms(count, take) for count in daemons] for take in takes[:TAKES]], axis=0)
        yield name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"


if __name__ == "__main__":
    titles = ["Take", "Left after the last word, ms", "All the work, in passes over a file"]
    print(table(titles, [*answer_rows(Path(sys.argv[1])), *reading_rows(Path(sys.argv[1]))]))
    print()
    print(table(["Answer", "One core, ms", "Two cores, ms", "Ratio"], two_core_rows(Path(sys.argv[1]))))
