"""Takes the manual's screenshots: the real daemon and models, synthetic speech through PortAudio, Chromium.

python -m rigs.manual_pictures FOLDER
"""

import io
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from rigs import until
from rigs.browser import SMALL, chromium, tab
from rigs.corpora import heard
from rigs.daemon import VOXKIOSK
from rigs.screen import DOUBLE_PRESS_MS, Person, ScreenDaemon
from rigs.sound import Sound
from rigs.voices import at_level, hum, in_room, silence, vowel
from voxkiosk.daemon.engines import CLIPS
from voxkiosk_convert.answers.synthetic_speech import speak

PHRASE = "green door 42"
TEXT = "The train leaves at nine in the morning."
SHEET = f"""Type,Question,Right answers,Wrong answers,Feedback
question,Which day comes after Monday?,Tuesday,Sunday,Sunday comes before Monday.
exact,Say it in the past: I go home.,I went home,,Go becomes went.
read,,{TEXT},,
"""


def quiet(samples):
    return in_room(at_level(samples), silence(4), room=lambda seconds: hum(seconds, -50))


def spoken(text):
    return quiet(speak(text, "flite:rms", random.Random(1)))


class Visitor(Person):
    def __init__(self, page, sound, url, folder):
        super().__init__(page, sound)
        self._url, self._folder = url, folder

    def picture(self, name, height=SMALL["height"]):
        self.page.set_viewport_size(SMALL | {"height": height})
        self.page.wait_for_timeout(DOUBLE_PRESS_MS)  # until the buttons are live
        shot = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        framed = ImageOps.expand(shot, 1, "#999").quantize(64, Image.Quantize.FASTOCTREE)
        framed.save(self._folder / f"{name}.png", optimize=True)
        self.page.set_viewport_size(SMALL)
        return self

    def follows(self, *names):
        for name in names:
            self.page.locator("a, button, label").filter(has_text=name).first.tap()
        return self

    def unlocks(self):
        self.page.goto(f"{self._url}staff/")
        self.page.get_by_label("Passphrase").fill(PHRASE)
        with self.page.expect_navigation():
            return self.follows("Unlock")


def clinic(person):
    person.at("idle").scans("sample-101").taps("I agree", "14 or over").sees("aaah").taps("Start")
    person.says(quiet(vowel(5))).sees("3 s").picture("clinic-vowel").sees("Read aloud")
    person.taps("Start").says(quiet(heard(CLIPS / "reading.flac"))).sees("changed").taps("No", "Confirm")
    person.sees("smoke").says(spoken("I stopped last year.")).sees(":I used to").picture("clinic-answer")
    person.taps("Confirm")
    for words in ("breathe", "blood", "swallow"):
        person.sees(words).taps("No", "Confirm")
    person.sees("lump").taps("Yes", "Confirm").sees("see the staff").taps("Done").at("idle")
    person.unlocks().sees("lump").picture("staff-visits")
    person.follows("Report of", "Enter your own GRBAS").sees("Your GRBAS").picture("staff-rating")


def lesson(person, daemon):
    person.follows("More", "Lessons").sees("Week 3").picture("staff-lessons")
    person.follows("Check and add").sees("has 3 questions").follows("Lock")
    until(lambda: daemon.log().count("is running the pack") == 2, "the daemon to restart by itself")
    person.page.reload()
    person.at("idle").scans("sample-102").taps("I agree", "Week 3 Steps: 3").sees("Monday")
    person.says(spoken("Sunday.")).sees("Not quite").picture("lesson-answer").taps("Next").sees("past")
    person.says(spoken("I went home.")).sees("That's right").taps("Next").sees(TEXT)
    person.says(spoken("The train leaves in the morning.")).sees("left out").picture("lesson-reading")
    person.taps("Try again").says(spoken(TEXT)).sees("Well read").taps("Finish", "Done").at("idle")
    person.unlocks().follows("Class report", "Show the report").sees("2 of 3").picture("staff-class", 640)


def main(folder, scratch, stick):
    (stick / "Week 3.csv").write_text(SHEET)
    daemon = ScreenDaemon(scratch, pack="clinic", staff__drives=stick.parent)
    command = [VOXKIOSK, "staff", "passphrase", "--config", daemon.config]
    subprocess.run(command, input=PHRASE, text=True, check=True, capture_output=True)
    with Sound() as sound, chromium() as browser, tab(browser) as page:
        daemon.environment |= sound.environment
        with daemon.start():
            page.goto(daemon.url)
            person = Visitor(page, sound, daemon.url, folder)
            clinic(person)
            lesson(person, daemon)
            person.follows("Visits", "More", "Back up").picture("staff-backup").follows("Lock").at("idle")
            sound.unplug()
            person.sees("microphone is not working").picture("fault")


if __name__ == "__main__":
    # The kiosk looks for a stick only on a mounted file system.
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory(prefix="stick-", dir="/dev/shm") as mounted,
    ):
        main(Path(sys.argv[1]), Path(scratch), Path(mounted))
