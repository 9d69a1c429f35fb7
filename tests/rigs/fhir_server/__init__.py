"""Medplum's FHIR router and validator, on loopback."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

TOKEN = "s3cret-token"
MODULES = Path(sys.prefix, "fhir-server", "node_modules")


@contextlib.contextmanager
def fhir_server():
    """Gives its base URL."""
    assert MODULES.exists(), "`make test` installs the FHIR server"
    command = ["node", Path(__file__).with_name("server.cjs"), TOKEN]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"NODE_PATH": str(MODULES)}
    ) as node:
        try:
            yield f"http://127.0.0.1:{int(node.stdout.readline())}"
        finally:
            node.terminate()
