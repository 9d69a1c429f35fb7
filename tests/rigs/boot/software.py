"""What is installed in a guest. It is all built in a chroot, at the host's own speed."""

import functools
import hashlib
from dataclasses import replace
from pathlib import Path

from rigs.boot import kept, run
from rigs.boot.debian import in_chroot

CHECKOUT = Path(__file__).parents[3]
RELEASED = "e4ad134"
PACKAGED = """edge converter models native deploy packaging systemd
    pyproject.toml setup.py README.md LICENSE NOTICE""".split()
USE_OF_THE_RELEASE = """
SYSTEMD_OFFLINE=1 sh /bundle/install.sh
rm -r /bundle
sed -i s/USB/Loopback/ /etc/voxkiosk/kiosk.toml
cd /opt/voxkiosk/current/lib/*/site-packages/voxkiosk/daemon/clips
grep -v '^.screen.' /etc/voxkiosk/kiosk.toml | sed s/button/auto/ >/etc/voxkiosk/replay.toml
/usr/local/bin/voxkiosk run --config /etc/voxkiosk/replay.toml \\
    vowel.flac reading.flac change.flac duration.flac smoking.flac
rm /etc/voxkiosk/replay.toml
chown -R voxkiosk: /var/lib/voxkiosk
"""


def builder(debian):
    """A system of the same release that the host can run."""
    native = replace(debian, architecture=run("dpkg", "--print-architecture").strip())
    return kept(native.folder / "builder", lambda root: run("cp", "-a", native.tree(), root))


def released_image(debian):
    """A card on which the last release's own installer has run, and that release has stored a visit."""

    def make(image):
        root, card = builder(debian), debian.folder / "released"
        run(
            "git",
            "-c",
            "safe.directory=*",
            "archive",
            "--prefix=released/",
            "-o",
            root / "released.tar",
            RELEASED,
            cwd=CHECKOUT,
        )
        in_chroot(
            root,
            "tar -xf released.tar; sh released/systemd/install.sh --screen --bundle /bundle; rm -r released*",
        )
        run("rm", "-rf", card)
        run("cp", "-a", debian.tree(), card)
        (root / "bundle").rename(card / "bundle")
        in_chroot(card, USE_OF_THE_RELEASE)
        debian.write_disk(card, image)
        run("rm", "-rf", card)

    return kept(debian.folder / f"{RELEASED}.qcow2", make)


@functools.cache
def _from_checkout(debian, name, script):
    """What `script` leaves in /made. It is made again whenever a file that is packaged has changed."""
    files = run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", *PACKAGED, cwd=CHECKOUT
    ).split()
    files = [file for file in files if (CHECKOUT / file).exists()]
    digest = hashlib.sha256(run("sha256sum", *files, cwd=CHECKOUT).encode()).hexdigest()[:12]

    def make(folder):
        root = builder(debian)
        run("rm", "-rf", root / "checkout", root / "made", *debian.folder.glob(f"{name}-*"))
        (root / "checkout").mkdir()
        run("cp", "--parents", *files, root / "checkout", cwd=CHECKOUT)
        in_chroot(root, f"cd /checkout; {script}")
        (root / "made").rename(folder)

    return kept(debian.folder / f"{name}-{digest}", make)


def bundle(debian):
    return _from_checkout(debian, "offline", "sh systemd/install.sh --screen --bundle /made")


def packages(debian, revision):
    """As from `make deb`. A bundle's revision is a time, of 14 digits."""
    script = f"ARCH={debian.architecture} REVISION={revision} sh packaging/build.sh /made"
    return _from_checkout(debian, f"packages{revision}", script)


def dependencies(debian, package):
    """An apt source with all that a .deb needs, since the guest cannot reach Debian's."""
    debian.apt("install", "--yes", "--download-only", package)
    folder = debian.folder / "apt/archives"
    (folder / "Packages").write_text(run("apt-ftparchive", "packages", ".", cwd=folder))
    return folder
