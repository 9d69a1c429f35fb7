"""The daemon's peak memory in a visit to each built-in pack, with the longest takes that its steps allow.

PYTHONPATH=tests python benchmarks/memory.py [PACK...]

Each daemon has a broker, a panel, a screen and all those packs on its menu. Staff first use its page, on a
store of 2,000 results.

The takes are replayed, so that the run need not last as long as they do. A replay at 48 kHz fills as many
bytes as a stereo microphone at that rate. The capture process is measured on a daemon that has a microphone.
"""

import contextlib
import errno
import os
import re
import shutil
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import capacity_signals
import numpy as np
import soundfile
from rigs import until
from rigs.broker import Mosquitto
from rigs.panel import PtyPanel
from rigs.screen import ScreenDaemon
from rigs.sound import Sound
from rigs.updates import Operator, id_of
from signal_voices import vowel
from staff_pages import PHRASE, fill
from usage import PeakMemory, family, status_mb

from voxkiosk import audio, dsp
from voxkiosk.daemon.engines import CLIPS
from voxkiosk.packs import built_in_packs, load_pack
from voxkiosk.updates.installed import InstalledUpdates

RATE = 48_000
LONG_ANSWERS = 2  # in each visit; the others have a usual length, to save time


def clip(name):
    return dsp.resample(*audio.read_clip(CLIPS / f"{name}.flac"), RATE)


def take_for(step, longest):
    if not longest:
        return clip(step.clip or "duration")
    seconds = round(step.max_s or step.endpointing.max_s) - 1
    if step.task == "sibilant":
        return capacity_signals.sibilant(seconds, RATE, voiced=step.sound == "z")
    if step.endpointing.sustained:
        return capacity_signals.lengthened(vowel(3, RATE, 120, "a"), RATE, seconds)
    reading = clip("reading")
    if step.task == "speech" and step.passage:  # it would end at the passage's last word
        reading = reading[: -len(reading) // 8]
    return np.resize(reading, seconds * RATE)


def use_staff_page(url, visit):
    browser, csrf = urllib.request.build_opener(urllib.request.HTTPCookieProcessor()), ""

    def ask(path, **form):
        body = urlencode({"csrf": csrf, **form}).encode() if form else None
        request = urllib.request.Request(f"{url}staff/{path}", body, {"Origin": url.rstrip("/")})
        with browser.open(request) as response:
            return response.read().decode()

    nonce = re.search('"nonce" value="(.+?)"', ask(""))[1]
    csrf = re.search('data-csrf="(.+?)"', ask("unlock", passphrase=PHRASE, nonce=nonce))[1]
    ask(f"report?visit={visit}")
    ask("report?period=all")
    ask("export", format="fhir", download="on")


@contextlib.contextmanager
def kiosk(folder, stored, broker, name, *replay, **settings):
    """Running, once staff have used its page."""
    shutil.copytree(stored, folder)
    packs = [] if settings.get("start") == "auto" else list(built_in_packs())
    settings |= {"pack": name, "screen__packs": packs, "state_dir": "state"}
    with PtyPanel(folder / "panel") as panel:
        daemon = ScreenDaemon(folder, mqtt__port=broker.port, panel__port=panel.path, **settings)
        with daemon.start(*replay):
            use_staff_page(daemon.url, (stored / "last").read_text())
            yield daemon, panel


def once_read(pipe, daemon):
    """Waits until the daemon asks for this take, and so has finished with the last."""

    def opened():
        assert daemon.process.poll() is None, daemon.log()
        try:
            return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            assert error.errno == errno.ENXIO

    os.set_blocking(descriptor := until(opened, "the next prompt", 300), True)
    return open(descriptor, "wb", buffering=0)


def visit(folder, stored, broker, name):
    """The daemon's peak after each step."""
    pipes = [folder.with_name(f"{name}-{number}") for number in range(200)]
    for pipe in pipes:
        os.mkfifo(pipe)
    with kiosk(folder, stored, broker, name, *pipes) as (daemon, panel):
        pack, asked, last = load_pack(name), Counter(), "the staff page"
        for pipe in pipes:
            with once_read(pipe, daemon) as stream:
                yield last, status_mb(daemon.process.pid, "VmHWM")
                time.sleep(0.3)  # for the prompt to reach the panel, and the daemon to rest
                if any(line.startswith("RESULT visit") for line in panel.lines):
                    return
                Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")
                prompt = until(lambda: [line for line in panel.lines if line.startswith("PROMPT ")])[-1]
                step = pack.question(prompt.split()[1])
                asked[step.task] += 1
                take = take_for(step, step.task not in ("answer", "read") or asked[step.task] <= LONG_ANSWERS)
                soundfile.write(folder / "take.wav", take, RATE)
                stream.write((folder / "take.wav").read_bytes())
                last = f"{step.task}, {len(take) / RATE:.0f} s"


def capture_mb(folder, stored, broker):
    with Sound() as sound:
        own = {"environment": sound.environment, "start": "auto"}
        with kiosk(folder, stored, broker, "clinic", **own) as (daemon, _):
            until(sound.recording, "the microphone")
            sound.play(np.zeros(32_000)).wait()
            return status_mb(family(daemon.process.pid)[1], "VmHWM")


def signature_check_mb(folder, stored, broker):
    """Of all the kiosk's processes together."""
    operator = Operator(folder.with_name("operator"), broker.port)
    with Sound() as sound:
        own = {"environment": sound.environment, "updates__keys": [operator.key.public]}
        with kiosk(folder, stored, broker, "clinic", **own) as (daemon, _):
            (memory := PeakMemory(daemon.process.pid)).start()
            operator.send(update := operator.pack("new"))
            until(lambda: InstalledUpdates(folder / "state").state.report_of(id_of(update)), "the update")
            operator.run("update", "withdraw", update)
            return memory.take_peak_mb()


def main(folder, names):
    (stored := folder / "stored").mkdir()
    fill(stored, 2000)
    with Mosquitto(folder / "broker") as broker:
        capture = capture_mb(folder / "capture", stored, broker)
        checking = signature_check_mb(folder / "update", stored, broker)
        print(f"The capture process: {capture:.0f} MB, which is part of each figure below")
        print(f"While an update's signature is checked: {checking:.0f} MB", flush=True)
        for name in names:
            peaks = Counter()
            for what, peak in visit(folder / name, stored, broker, name):
                peaks[what] = max(peaks[what], peak + capture)
            each = "; ".join(f"{what}: {peak:.0f}" for what, peak in peaks.items())
            print(f"{name}: {max(peaks.values()):.0f} MB ({each})", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1:] or ["clinic", "protocol", "interview", "beginners-2-numbers"])
