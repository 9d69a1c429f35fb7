"""An operator with a key, changed model sets, and faults for a daemon to meet."""

import json

from click.testing import CliRunner

from rigs import until
from rigs.daemon import DEVICE, YES_NO, Daemon
from voxkiosk.cli import main
from voxkiosk.inference.manifest import file_hash, read_manifest
from voxkiosk.inference.modelset import shipped_folder
from voxkiosk.updates.format import Offer
from voxkiosk.updates.keys import SigningKey

FAULTS = """
import os, sys, time
def meet(event, arguments):
    {}
sys.addaudithook(meet)
"""


def voxkiosk(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def id_of(file):
    return Offer.of_file(file).id


def with_fault(folder, statement):
    """An environment in which a Python process runs `statement` at each audit event, such as an `open`."""
    (folder / "fault").mkdir(exist_ok=True)
    (folder / "fault" / "sitecustomize.py").write_text(FAULTS.format(statement))
    return {"PYTHONPATH": str(folder / "fault")}


def changed_set(folder, changes):
    """The shipped set, with a manifest to fit. `changes` gives, by file name, a function of its bytes."""
    folder.mkdir()
    manifest = read_manifest(shipped_folder())
    for entry in manifest.models.values():
        for name in entry.files:
            if name in changes:
                (folder / name).write_bytes(changes[name]((shipped_folder() / name).read_bytes()))
                entry.files[name] = file_hash(folder / name)
            else:
                (folder / name).symlink_to(shipped_folder() / name)
    for entry in manifest.models.values():
        entry.built_on.update({base: manifest.models[base].version for base in entry.built_on})
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    return folder


def padded(content):
    """Another hash for the same model."""
    return content + b" " * 16


class Operator:
    def __init__(self, folder, port=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.port, self.key_file = folder, port, folder / "operator.key"
        self.key = SigningKey.generate(self.key_file)
        self.public_file = self.key_file.with_suffix(".pub")
        self._serial = 0

    def kiosk(self, folder, environment=None, **settings):
        broker = {"mqtt__port": self.port} if self.port else {}
        own = {"start": "auto", "groups": ["wards"], "updates__keys": [self.key.public]}
        return Daemon(folder, environment, **own | broker | settings)

    def sign(self, *options, to="all"):
        self._serial += 1
        out = self.folder / f"{self._serial}.update"
        common = ["--key", self.key_file, "--to", to, "--serial", self._serial, "--out", out]
        run = voxkiosk("update", "sign", *common, *options)
        assert run.exit_code == 0, run.output
        return out

    def pack(self, name, *options, extra="", to="all"):
        path = self.folder / "pack.toml"
        path.write_text(YES_NO.replace("yes-no", name) + extra)
        return self.sign("--pack", path, *options, to=to)

    def settings(self, text, *options, to="all"):
        (path := self.folder / "settings.toml").write_text(text)
        return self.sign("--settings", path, *options, to=to)

    def models(self, changes, *options, to="all"):
        return self.sign(
            "--models", changed_set(self.folder / f"set-{self._serial}", changes), *options, to=to
        )

    def run(self, *arguments):
        return voxkiosk(*arguments, "--broker", f"127.0.0.1:{self.port}")

    def send(self, file, *options):
        run = self.run("update", "send", file, *options)
        assert run.exit_code == 0, run.output
        return file

    def ask(self, command, *options, kiosk=DEVICE):
        return json.loads(self.run("fleet", command, kiosk, "--json", *options).stdout)


def reported(subscriber, file, state):
    """Waits until the kiosk's latest health has the update in that state. Gives both."""

    def found():
        for health in subscriber.on("health")[-1:]:
            for report in health["updates"]:
                if (report["id"], report["state"]) == (id_of(file), state):
                    return health, report
        return None

    return until(found, f"{file.name} to be {state}")
