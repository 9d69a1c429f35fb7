"""A private PulseAudio. PortAudio sees the input `kiosk_mic`, which overhears the output `kiosk_spk`."""

import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from rigs import until
from rigs.voices import RATE

DEVICES = """
pcm.kiosk_mic { type pulse; device mic.monitor }
ctl.kiosk_mic { type pulse; source mic.monitor }
pcm.kiosk_spk { type pulse; device mic }
"""


class Sound:
    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        folder = Path(self._folder.name)
        self.environment = {
            **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(folder)),
            "PULSE_SERVER": f"unix:{folder}/socket",
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),
            "JACK_NO_START_SERVER": "1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        self._players = []
        self.list_before("")

    def list_before(self, devices, default="{ type null }", microphone=True):
        """Puts other devices first, so that the microphone's index shifts."""
        Path(self.environment["ALSA_CONFIG_PATH"]).write_text(
            f"pcm.default {default}\n{devices}{DEVICES * microphone}"
        )

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        self.unplug()
        self._folder.cleanup()

    def plug_in(self):
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no"
        modules = [
            f"module-native-protocol-unix socket={self._folder.name}/socket auth-anonymous=1",
            f"module-null-sink sink_name=mic rate={RATE} channels=1 format=s16le norewinds=1",
        ]
        self._server = self._start(
            "pulseaudio", *options.split(), *(f"--load={module}" for module in modules)
        )
        until(lambda: "mic" in self._control("list", "short", "sinks"), "PulseAudio")

    def unplug(self):
        for process in (*self._players, self._server):
            process.kill()
            process.wait()

    def freeze(self, frozen):
        self._server.send_signal(signal.SIGSTOP if frozen else signal.SIGCONT)

    def set_gain(self, percent):
        self._control("set-source-volume", "mic.monitor", f"{percent}%")

    def add_array(self, name, gains):
        """An input whose four channels are the microphone, each at its own gain."""
        places = (
            "channel_map=front-left,front-right,rear-left,rear-right master_channel_map=mono,mono,mono,mono"
        )
        source = f"module-remap-source source_name=array master=mic.monitor channels=4 remix=no {places}"
        self._control("load-module", *source.split())
        self._control("set-source-volume", "array", *(f"{gain:.2f}" for gain in gains))
        self.list_before(f"pcm.{name} {{ type pulse; device array }}")

    def recording(self):
        """Whether any stream is drawing audio from the microphone."""
        return "Corked: no" in self._control("list", "source-outputs")

    def play(self, samples):
        """Gives the player at once."""
        with tempfile.TemporaryFile() as raw:
            raw.write(np.round(np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
            raw.seek(0)
            options = f"--raw --rate={RATE} --channels=1 --format=s16le --latency-msec=300 -d mic"
            self._players.append(self._start("paplay", *options.split(), stdin=raw))
        return self._players[-1]

    def _start(self, *command, stdin=None):
        command = ["setpriv", "--pdeathsig", "KILL", *command]
        return subprocess.Popen(command, env=self.environment, stdin=stdin, stderr=subprocess.DEVNULL)

    def _control(self, *words):
        return subprocess.run(["pactl", *words], env=self.environment, capture_output=True, text=True).stdout
