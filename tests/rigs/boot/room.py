"""Runs in the guest. It plays a quiet room into the virtual sound card, and each clip that is asked for.

Usage: python3 room.py FOLDER. FOLDER holds room.raw and the clips; a clip's name is written to /run/say.
"""

import fcntl
import itertools
import subprocess
import sys
from pathlib import Path

RATE = 48000
PIECE = RATE // 2  # bytes, and so a quarter of a second
SAY = Path("/run/say")


def main(folder):
    player = subprocess.Popen(
        f"aplay -q -D hw:Loopback,1 -t raw -f S16_LE -c 1 -r {RATE} --buffer-time 500000".split(),
        stdin=subprocess.PIPE,
        bufsize=0,
    )
    fcntl.fcntl(player.stdin, fcntl.F_SETPIPE_SZ, 4096)
    room = (folder / "room.raw").read_bytes()
    for start in itertools.cycle(range(0, len(room), PIECE)):
        player.stdin.write(room[start : start + PIECE])
        if SAY.exists() and (name := SAY.read_text().strip()):
            SAY.unlink()
            player.stdin.write((folder / f"{name}.raw").read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
