"""Audio to label, through the Python call, beside the peer. CPU time on one thread.

python benchmarks/tag_speed.py DATA
"""

import sys
from pathlib import Path

import numpy as np
import whisper_peer
from timing import RATE, answers, milliseconds

from voxkiosk import Tagger
from voxkiosk.packs import load_pack
from voxkiosk_convert.markdown import table


def beside(ours, theirs):
    return f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}x"


def in_python(cases):
    tagger, pack, transcribe = Tagger(), load_pack("interview"), whisper_peer.transcriber()
    jobs = (lambda take: tagger.tag(take, RATE, pack, "experience"), transcribe)
    for name, takes in cases.items():
        for job in jobs:
            job(takes[-1][::-1].copy())
        # Take by take, so that both meet the same load on the machine.
        times = [[milliseconds(job, take) for job in jobs] for take in takes]
        yield name, str(len(takes)), *beside(*np.median(times, axis=0))


if __name__ == "__main__":
    cases, columns = answers(Path(sys.argv[1])), ["voxkiosk, ms", "faster-whisper, ms", "Ratio"]
    print(table(["Answer", "Takes", *columns], in_python(cases)))
