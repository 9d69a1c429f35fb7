"""A private PostgreSQL on loopback."""

import glob
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pg8000.native

from rigs import until
from voxkiosk.screen.address import free_port

PASSWORD = "only for tests"


class Postgres:
    def __init__(self, *settings):
        # It refuses to run as root, and another user cannot reach into pytest's folders.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="voxkiosk-pg-")), free_port()
        self._programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin")))
        self._as_user = ["setpriv", "--pdeathsig", "KILL"]
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
            self._as_user += ["--reuid=postgres", "--regid=postgres", "--clear-groups"]
        self._settings = [f"--{setting}" for setting in settings]
        self._names = (f"fleet{number}" for number in itertools.count())
        self.process = None

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        shutil.chown(self.folder / "password", self.folder.owner())
        options = (
            "-D data -U voxkiosk -E UTF8 --locale=C.UTF-8 --auth=scram-sha-256 --pwfile=password --no-sync"
        )
        command = [*self._as_user, self._programs / "initdb", *options.split()]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        return self.start()

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder, *self._settings]
        with open(self.folder / "log", "w") as log:
            command = [*self._as_user, self._programs / "postgres", *options]
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log)
        until(lambda: "ready to accept connections" in self.log(), "PostgreSQL", timeout=120)
        return self

    def crash(self):
        """With no checkpoint, so that the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def new_database(self, options=""):
        """Its URL, without the password."""
        name = next(self._names)
        login = {"host": "127.0.0.1", "port": self.port, "database": "postgres", "password": PASSWORD}
        with pg8000.native.Connection("voxkiosk", **login) as connection:
            connection.run(f"CREATE DATABASE {name} {options}")
        return f"postgresql://voxkiosk@127.0.0.1:{self.port}/{name}"
