"""A private Tinyproxy on loopback."""

import subprocess

from rigs import until
from voxkiosk.screen.address import free_port

USER, PASSWORD = "nurse", "only-for-tests"


class Tinyproxy:
    """It leads only to `ports`, and with `login` only for `USER`."""

    def __init__(self, folder, ports, *, login=False):
        folder.mkdir(exist_ok=True)
        self._folder, self.port = folder, free_port()
        self.url = f"http://{f'{USER}@' * login}127.0.0.1:{self.port}"
        lines = [f"Port {self.port}", "Listen 127.0.0.1", "Timeout 600", "MaxClients 50", "LogLevel Info"]
        lines += [f"ConnectPort {port}" for port in ports] + [f"BasicAuth {USER} {PASSWORD}"] * login
        (folder / "conf").write_text("\n".join([*lines, f'LogFile "{folder}/log"', ""]))

    def __enter__(self):
        (self._folder / "log").write_text("")
        command = ["setpriv", "--pdeathsig", "KILL", "tinyproxy", "-d", "-c", self._folder / "conf"]
        self._process = subprocess.Popen(command)
        until(lambda: "Accepting connections" in self.log(), "Tinyproxy")
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    start, kill = __enter__, __exit__

    def log(self):
        return (self._folder / "log").read_text()

    def tunnels(self):
        return self.log().count("Established connection to host")
