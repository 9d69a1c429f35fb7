"""A kiosk in a QEMU machine with a real systemd, for the tests in tests/boot."""

import subprocess
import time

PATIENCE_S = 600


def wait_for(condition, what, timeout=PATIENCE_S):
    """As `rigs.until`, but it looks seldom: each look takes time from an emulated machine."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        if waited > timeout:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(min(0.1 + waited / 10, 3))
    return value


def run(*command, check=True, **options):
    """Gives what it printed, and shows that if it fails."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def kept(path, make):
    """Calls `make(unfinished)` unless an earlier run has made `path`."""
    if not path.exists():
        unfinished = path.with_name(f"{path.name}.unfinished")
        run("rm", "-rf", "--one-file-system", unfinished)
        path.parent.mkdir(parents=True, exist_ok=True)
        make(unfinished)
        unfinished.rename(path)
    return path
