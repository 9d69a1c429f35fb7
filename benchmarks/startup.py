"""Whole commands on one file, beside faster-whisper as a command. CPU time, taking turns.

python benchmarks/startup.py DATA

Both sides run from compiled bytecode, as pip leaves them, and with their files in the page cache.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import whisper_peer
from timing import RATE, VOXKIOSK, answers, process

from voxkiosk_convert.markdown import table

ROUNDS = 7
TAG = [VOXKIOSK, "tag", "--pack", "interview", "--question", "experience"]
PEER = [sys.executable, whisper_peer.__file__]
COMMANDS = {
    "`tag`": TAG,
    "`tag`, a question about amounts": [VOXKIOSK, "tag", "--pack", "clinic", "--question", "duration"],
    "`grade`": [VOXKIOSK, "grade"],
    "`reading`": [VOXKIOSK, "reading", "--text", "Look at the picture on the wall."],
}


def cpu_ms(*command, **environment):
    """Finer than GNU time, which counts in steps of 10 ms."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]))


def one_file(files, folder):
    for command in (PEER, *COMMANDS.values()):  # compiles the bytecode, and fills the usual cache
        cpu_ms(*command, files[0])
    peer, times = [], {name: [] for name in COMMANDS}
    for file in files[1 : 1 + ROUNDS]:
        peer.append(cpu_ms(*PEER, file))
        for name, command in COMMANDS.items():
            first = cpu_ms(*command, file, VOXKIOSK_CACHE=tempfile.mkdtemp(dir=folder))
            times[name].append((first, cpu_ms(*command, file)))
    yield "faster-whisper", "", f"{np.median(peer):.0f}", f"{process(*PEER, files[0])[1]:.0f}"
    for name, command in COMMANDS.items():
        cells = (
            f"{ms:.0f}" + f" ({np.median(peer) / ms:.1f}x)" * ("tag" in command)
            for ms in np.median(times[name], axis=0)
        )
        yield name, *cells, f"{process(*command, files[0])[1]:.0f}"


def main(takes, folder):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
    os.environ["VOXKIOSK_CACHE"] = str(folder / "cache")
    files = [folder / f"{number}.wav" for number in range(len(takes))]
    for file, take in zip(files, takes, strict=True):
        soundfile.write(file, take, RATE)
    print(table(["Command", "Very first run, ms", "Later runs, ms", "Peak, MB"], one_file(files, folder)))
    for name, command in (("`tag`", TAG), ("faster-whisper", PEER)):
        print("{} files, {}: {:.0f} ms, {:.0f} MB".format(len(files), name, *process(*command, *files)))
    print(f"`voxkiosk --help`: {np.median([cpu_ms(VOXKIOSK, '--help') for _ in range(9)]):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(answers(Path(sys.argv[1]))["a sentence, 2 to 4 s"], Path(name))
