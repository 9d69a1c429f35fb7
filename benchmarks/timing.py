"""What the speed benchmarks share: a clock, and recordings that nothing was tuned to."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from voxkiosk_convert.sounds import load

RATE = 16000
VOXKIOSK = Path(sys.executable).with_name("voxkiosk")


def milliseconds(job, *arguments, runs=1):
    """The median CPU time."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        job(*arguments)
        times.append(1000 * (time.process_time() - start))
    return median(times)


def process(*command, check=True, input=None):
    """The CPU milliseconds and the peak megabytes of a whole run.

    GNU time starts it, since Linux would count the peak of this process as that of its own child.
    """
    timed = ["/usr/bin/time", "--format=%U %S %M", *map(os.fspath, command)]
    report = subprocess.run(
        timed, check=check, input=input, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    user_s, system_s, peak_kb = map(float, report.stderr.splitlines()[-1].split())
    return 1000 * (user_s + system_s), peak_kb / 1024


def answers(data):
    """By length, takes at 16 kHz."""

    def clips(folder, first, step):
        return [load(file) for file in sorted((data / folder / "audio").iterdir())[first::step]]

    passages = [take[: 10 * RATE] for take in clips("speech/librispeech", 5, 6) if len(take) >= 10 * RATE][
        :24
    ]
    return {
        "one word, 1 s": clips("answers/yesno", 7, 40),
        "a sentence, 2 to 4 s": [take for take in clips("speech/learners", 7, 60) if len(take) <= 4 * RATE],
        "4 s without a pause": [take[3 * RATE : 7 * RATE] for take in passages],
        "10 s": passages,
        "60 s": [np.concatenate(passages[start::4]) for start in range(4)],
    }
