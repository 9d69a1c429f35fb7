"""A live visit with the daemon held to a tenth of a core. That stands in for a slow board, and is no Pi.

PYTHONPATH=tests python benchmarks/slow_board.py
"""

import contextlib
import ctypes
import json
import os
import random
import signal
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

import numpy as np
from rigs import until
from rigs.corpora import heard, listed, loud_part
from rigs.screen import ScreenDaemon
from rigs.sound import Sound
from rigs.voices import RATE, at_level, in_room, silence
from usage import family

from voxkiosk_convert.answers.synthetic_speech import speak
from voxkiosk_convert.markdown import table

SLICE_S, CREDIT_S = 0.002, 0.004
PACK = """
name = "long"
[[question]]
id = "answer"
prompt = "Would you like to work full time or part time?"
labels = {{ full_time = ["full time"], part_time = ["part time"] }}
[[question]]
id = "read"
task = "read"
text = "{}"
"""


def cpu_clock(pid):
    clock = ctypes.c_int()
    assert not ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return clock.value


def throttle(pids, share, done):
    """Stops the processes whenever, together, they have had more than their share."""
    clocks = list(map(cpu_clock, pids))
    credit_s, before, used = 0, time.monotonic(), sum(map(time.clock_gettime, clocks))
    while not done.wait(SLICE_S):
        now, total = time.monotonic(), sum(map(time.clock_gettime, clocks))
        credit_s = min(credit_s + share * (now - before) - (total - used), CREDIT_S)
        before, used = now, total
        for pid in pids:
            os.kill(pid, signal.SIGCONT if credit_s > 0 else signal.SIGSTOP)


def watch_events(url, events):
    with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}events") as stream:
        for line in stream:
            if line.startswith(b"data: {"):
                events.append((time.monotonic(), json.loads(line[6:])))


def fetch_pages(url, waits_s, done):
    while not done.wait(0.5):
        start = time.monotonic()
        urllib.request.urlopen(f"{url}pulse").read()
        waits_s.append(time.monotonic() - start)


def visit(folder, takes, text, share):
    folder.mkdir()
    (folder / "long.toml").write_text(PACK.format(text))
    events, waits_s, done, ends = [], [], threading.Event(), []
    with Sound() as sound:
        settings = {"pack": "long.toml", "start": "auto", "age": "14_or_over", "screen__identify": "never"}
        with ScreenDaemon(folder, environment=sound.environment, **settings).start() as daemon:
            until(sound.recording, "the microphone", 120)
            for job, *arguments in (
                (throttle, family(daemon.process.pid), share, done),
                (watch_events, daemon.url, events),
                (fetch_pages, daemon.url, waits_s, done),
            ):
                threading.Thread(target=job, args=arguments, daemon=True).start()
            for number, take in enumerate(takes, 1):
                sound.play(in_room(silence(1), take, silence(5)))
                ends.append((start := time.monotonic()) + 1 + len(take) / RATE)
                until(lambda count=number: len(daemon.shown()) >= count, "a result", 120)
                late_s = time.monotonic() - ends[-1]
                levels = [at for at, told in events if "percent" in told and start + 2 < at < ends[-1]]
                yield daemon.stored()[number - 1].result, late_s, np.diff(levels).max(), max(waits_s)
                time.sleep(max(0, ends[-1] + 5 - time.monotonic()))
            done.set()
            assert not [told for _, told in events if "notice" in told], "a take was lost or asked for again"


def main(folder):
    talk = heard(listed("speech/librispeech")[11]["file"])
    choice = speak("I would like to work part time", "flite:rms", random.Random(0))
    sentences = [(heard(row["file"]), row["text"]) for row in listed("speech/learners")[-16:]]
    reading = np.concatenate(
        [part for own, _ in sentences for part in (own[loud_part(own)], silence(0.4))][:-1]
    )
    takes = np.concatenate([at_level(talk[loud_part(talk)]), silence(1), at_level(choice)]), at_level(reading)
    for share in (1, 0.1):
        found = visit(folder / str(share), takes, ". ".join(text for _, text in sentences), share)
        for take, (result, *seconds) in zip(takes, list(found), strict=True):
            if fluency := getattr(result, "fluency", None):
                what = f"{result.label}, {fluency.words} words in {fluency.duration_s:.1f} s"
            else:
                what = f"{result.scores.total:.1f} of 10, read in {result.duration_s:.1f} s"
            yield (
                str(share),
                f"{result.question}, {len(take) / RATE:.0f} s",
                what,
                *(f"{s:.2f}" for s in seconds),
            )


if __name__ == "__main__":
    waits = ["Last word to result, s", "Level meter's longest wait, s", "Page's longest wait, s"]
    with tempfile.TemporaryDirectory() as name:
        print(table(["Share of a core", "Take", "Result", *waits], main(Path(name))))
