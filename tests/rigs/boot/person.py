"""A person at a booted kiosk. They read its display, point at it, and speak into its sound card."""

import csv
import os
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image
from scipy import ndimage

from rigs.boot import run, wait_for
from rigs.boot.room import RATE, SAY
from rigs.voices import hum
from voxkiosk.daemon.engines import CLIPS
from voxkiosk.dsp import resample

ROOM_DB = -50
ROOM_UNIT = """[Service]
ExecStart=python3 /mnt/sounds/room.py /mnt/sounds
Nice=-10
[Install]
WantedBy=multi-user.target
"""
INK = 170  # the grey that divides words from what is behind them
BUTTON_PX = 40  # larger than any letter
DOUBLE_TAP_S = 0.6  # a new button ignores touches at first
SOUND_LOST, LONGEST_CLIP_S = "sound was lost", 12
ENLARGED = 2  # Tesseract misreads small letters


def record_sounds(folder):
    """The demo's synthetic clips and a room, as `room.py` plays them."""
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("room.py"), folder)
    (folder / "room.service").write_text(ROOM_UNIT)
    sounds = {"room": hum(20, ROOM_DB)}
    for clip in CLIPS.glob("*.flac"):
        speech, _ = soundfile.read(clip, dtype="float32")
        sounds[clip.stem] = np.concatenate([hum(0.5, ROOM_DB), speech])
    for name, samples in sounds.items():
        (resample(samples, 16000, RATE) * 32767).astype("<i2").tofile(folder / f"{name}.raw")


def start_room_at_boot(machine):
    """Before the daemon, since the first to open the virtual card fixes its rate."""
    machine.run("cp /mnt/sounds/room.service /etc/systemd/system; systemctl enable --no-reload room")


def plain(text):
    return re.findall("[a-z0-9]+", text.lower())


def letters(text):
    """Tesseract drops narrow spaces, and takes an I for an l."""
    return "".join(plain(text)).replace("l", "i")


def as_print(picture):
    """Dark words on white, with no buttons around them."""
    grey = np.array(picture.convert("L"))
    shapes, _ = ndimage.label(grey < INK)
    for number, box in enumerate(ndimage.find_objects(shapes), 1):
        shape, area = shapes[box] == number, grey[box]
        if min(shape.shape) >= BUTTON_PX:
            if shape.mean() > 0.5:
                area[:] = np.where(ndimage.binary_fill_holes(shape), 255 - area, 255)
            area[shape] = 255
    grey[grey >= INK] = 255
    return Image.fromarray(grey).resize([ENLARGED * side for side in picture.size], Image.BICUBIC)


def read(picture, folder):
    """Each word, with its centre as shares of the width and the height."""
    page = as_print(picture)
    page.save(folder / "print.pgm")
    table = run(
        "tesseract",
        folder / "print.pgm",
        "-",
        "--psm",
        "11",
        "tsv",
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    words = []
    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        left, top, width, height = (int(row[side]) for side in ("left", "top", "width", "height"))
        centre = (left + width / 2) / page.width, (top + height / 2) / page.height
        words += [(word, centre) for word in plain(row["text"] or "")]
    return words


class Person:
    def __init__(self, machine):
        self._machine = machine
        self._picture, self._words = None, []
        self.turned = 0
        """Degrees by which they expect the picture to be turned clockwise."""

    def place_of(self, text):
        """Where the display shows `text`, if it does. Of several places the last, where the buttons are."""
        picture = Image.open(self._machine.screenshot()).rotate(self.turned, expand=True)
        if picture != self._picture:
            self._picture, self._words = picture, read(picture, self._machine.folder)
        wanted, words = letters(text), [letters(word) for word, _ in self._words]
        places = [
            place for start, (_, place) in enumerate(self._words) if "".join(words[start:]).startswith(wanted)
        ]
        return max(places, key=lambda place: place[0] + 5 * place[1], default=None)

    def sees(self, *texts):
        for text in texts:
            self._finds(text)
        return self

    def taps(self, *texts):
        for text in texts:
            across, down = self._finds(text)
            for _ in range(self.turned // 90):
                across, down = 1 - down, across
            self._machine.point_at(across, down)
            self.waits(DOUBLE_TAP_S)
            self._machine.click()
            self.waits(0.3)  # Chromium drops a click that a movement follows at once
            self._machine.point_at(1, 1)  # the pointer would hide a word
        return self

    def types(self, word):
        """And then Enter."""
        for key in [*word, "ret"]:
            self._machine.press(key)
        return self

    def waits(self, seconds):
        """By the guest's clock."""
        self._machine.run(f"sleep {seconds}")
        return self

    def says(self, clip):
        self._machine.run(f"echo {clip} >{SAY}")
        return self

    def speaks(self, clip, until, button="Speak"):
        """When asked to. If the kiosk says that sound was lost, they tap `button` and try once more."""
        self.sees("Speak now").says(clip)._finds(until, SOUND_LOST)
        if not self.place_of(until):
            warnings.warn(f"sound was lost during {clip!r}", stacklevel=2)
            self.waits(LONGEST_CLIP_S).taps(button).sees("Speak now").says(clip).sees(until)
        return self

    def _finds(self, *texts):
        """The place of any one of them."""
        try:
            return wait_for(
                lambda: next(filter(None, map(self.place_of, texts)), None), f"{texts[0]!r} on the display"
            )
        except TimeoutError as error:
            error.add_note(f"It shows: {' '.join(word for word, _ in self._words)}")
            raise
