"""A whole model set from signing to use on a real daemon, then a kill at each step of an update."""

import itertools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from rigs import until
from rigs.broker import Mosquitto
from rigs.daemon import VOXKIOSK
from rigs.sound import Sound
from rigs.updates import Operator, changed_set, id_of, padded, with_fault
from usage import PeakMemory, idle_percent

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.updates.format import UpdateFile
from voxkiosk.updates.installed import InstalledUpdates

# A step is a restart, or a change to the updates' folder; one of the set's files stands for all.
# The count is kept in a file, to outlast a restart.
KILL = """
    if event == "os.exec" or (
        event in ("os.rename", "os.remove", "os.mkdir", "shutil.rmtree", "open")
        and "/updates/" in (path := str(arguments[0]))
        and ("/models/" not in path or path.endswith("grader.tflite"))
        and not (event == "os.mkdir" and os.path.exists(path))
        and not (event == "os.remove" and not os.path.exists(path))
        and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR))
    ):
        with open("{steps}", "a") as steps:
            if steps.write(".") and steps.tell() == {step}:
                os.kill(os.getpid(), 9)
"""


def timed(*command):
    began = time.monotonic()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def state_of(daemon, update):
    report = InstalledUpdates(daemon.state).state.report_of(id_of(update))
    return report and report.state


def whole_set(folder, operator, sound):
    names = [name for entry in ModelSet().manifest.models.values() for name in entry.files]
    models, update = changed_set(folder / "set", dict.fromkeys(names, padded)), folder / "set.update"
    kiosk = operator.kiosk(
        folder / "kiosk", sound.environment, pack="clinic", start="button", privacy__allow_remote_start=True
    )
    with kiosk.start() as daemon:
        (memory := PeakMemory(daemon.process.pid)).start()
        until(lambda: "is running" in daemon.log())
        time.sleep(3)
        print(f"an ordinary start: peak {memory.take_peak_mb():.0f} MB, then {memory.now_mb():.0f} MB")
        print(f"idle, with a key: {idle_percent(daemon.process.pid):.2f}% of a core")

        options = "--key", operator.key_file, "--models", models, "--to", "all", "--out", update
        print(
            f"sign: {timed(VOXKIOSK, 'update', 'sign', *options):.1f} s, {update.stat().st_size / 1e6:.0f} MB"
        )
        send_s = timed(VOXKIOSK, "update", "send", update, "--broker", f"127.0.0.1:{operator.port}")
        print(f"send: {send_s:.1f} s")
        began = time.monotonic()
        until(lambda: "switching" in daemon.log(), timeout=600)
        switched = time.monotonic()
        print(f"fetch and check: {switched - began:.1f} s more, peak {memory.take_peak_mb():.0f} MB")
        until(lambda: daemon.log().count("is running") == 2)
        print(
            f"restart and self-test: {time.monotonic() - switched:.1f} s, peak {memory.take_peak_mb():.0f} MB"
        )
        time.sleep(3)
        print(f"{state_of(daemon, update)}; afterwards {memory.now_mb():.0f} MB")
    count = sum(file.pieces for file in UpdateFile(update).update.files.values())
    peer = (
        "mosquitto_sub",
        "-h",
        "127.0.0.1",
        "-p",
        operator.port,
        "-t",
        "voxkiosk/v1-updates/all/+/+/+",
        "-q",
        1,
    )
    print(f"mosquitto_sub reads the same pieces, unchecked, in {timed(*peer, '-C', count):.2f} s")
    operator.run("update", "withdraw", update)


def kills(folder, operator, changes, outcome):
    update = operator.send(operator.models(changes))
    for step in itertools.count(1):
        (place := folder / f"{outcome}-{step}").mkdir()
        fault = with_fault(place, KILL.format(steps=place / "steps", step=step).strip())
        with operator.kiosk(place, fault).start() as daemon:

            def settled(daemon=daemon):
                return (
                    state_of(daemon, update) == outcome
                    and "is running" in daemon.log().split("switching")[-1]
                )

            until(lambda: daemon.process.poll() or settled(), timeout=120)
            if killed := daemon.process.poll():
                daemon.start()
                until(settled, f"the update to be {outcome} after a kill at step {step}", 120)
        shutil.rmtree(place)
        if not killed:
            print(f"killed at each of {step - 1} steps: it started again, and the update ended as {outcome}")
            return


def main():
    with tempfile.TemporaryDirectory() as name, Mosquitto(Path(name, "broker")) as broker, Sound() as sound:
        folder = Path(name)
        operator = Operator(folder / "operator", broker.port)
        whole_set(folder, operator, sound)
        kills(folder, operator, {"grader.tflite": padded}, "installed")
        kills(folder, operator, {"grader.tflite": lambda content: content[::-1]}, "failed")


if __name__ == "__main__":
    main()
