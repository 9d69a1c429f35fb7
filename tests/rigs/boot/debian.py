"""Debian systems to boot, made on the host and kept between runs. It needs root."""

import os
import shutil
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rigs.boot import kept, run, write
from rigs.boot.machine import SERVER, SERVER_NAME, Machine

# What Raspberry Pi OS Lite also has, and the agent through which the tests run commands.
SYSTEM = "alsa-utils ca-certificates dbus kmod python3 qemu-guest-agent sudo systemd-sysv udev"
# The largest of the packages that voxkiosk needs, which would take an emulated machine ten minutes to unpack.
# The installer has to bring all the others.
LARGE = "cage chromium fonts-noto-core libflite1 libgl1-mesa-dri python3-apt ucf xwayland"
ROOT_DISK_MODULES = "virtio_pci virtio_blk crc32c_generic ext4"

FILES = {
    "etc/hostname": "kiosk\n",
    "etc/hosts": f"127.0.0.1 localhost kiosk\n{SERVER} {SERVER_NAME}\n",
    "etc/fstab": (
        "/dev/vda / ext4 defaults,noatime 0 0\n"
        "LABEL=bootfs /boot/firmware vfat defaults 0 0\n"
        "/var/swap none swap sw 0 0\n"
        "host /mnt 9p trans=virtio,ro,msize=512000 0 0\n"
    ),
    "etc/modules-load.d/microphone.conf": "snd-aloop\n",
    "etc/modprobe.d/microphone.conf": "options snd-aloop pcm_substreams=1\n",
    "etc/systemd/network/wired.network": "[Match]\nName=e*\n[Network]\nAddress=10.0.2.15/24\n",
    # The machine has no GPU. Trixie's cage then draws in this way by itself, but Bookworm's crashes.
    "etc/systemd/system/voxkiosk-screen.service.d/gpu.conf": "[Service]\nEnvironment=WLR_RENDERER=pixman\n",
    "etc/dpkg/dpkg.cfg.d/no-manuals": "path-exclude=/usr/share/man/*\npath-exclude=/usr/share/locale/*\n",
}
LAST_STEPS = """
systemctl enable systemd-networkd
systemctl mask serial-getty@.service apt-daily.timer e2scrub_reap.service
dd if=/dev/urandom of=/var/swap bs=1M count=32 && chmod 600 /var/swap && mkswap /var/swap
apt-get clean
"""
SECOND_STAGE = f"""#!/bin/sh -e
export PATH=/usr/sbin:/usr/bin
/debootstrap/debootstrap --second-stage
{LAST_STEPS}
rm /second-stage
echo "The system is configured"
sync
systemctl --force --force poweroff
"""
INIT = """#!/busybox sh
for module in /modules/*; do /busybox insmod $module; done
/busybox mount -t devtmpfs dev /dev
until /busybox mount -t ext4 /dev/vda /root; do /busybox sleep 0.1; done
exec /busybox switch_root /root ${run:-/sbin/init}
"""


def in_chroot(root, script):
    """With the host's name servers and authorities, so that apt and pip work as they do on the host."""
    shutil.copy("/etc/resolv.conf", root / "etc/resolv.conf")
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/host-authorities.pem")
    write(root / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755)
    passed = {name: value for name, value in os.environ.items() if name.upper().endswith(("_PROXY", "_URL"))}
    environment = passed | {
        "PATH": "/usr/sbin:/usr/bin",
        "HOME": "/root",
        "DEBIAN_FRONTEND": "noninteractive",
        "PIP_CERT": "/etc/host-authorities.pem",
    }
    try:
        return run(
            "unshare",
            "--pid",
            "--fork",
            "--mount-proc",
            f"--root={root}",
            "sh",
            "-ec",
            script,
            env=environment,
        )
    finally:
        (root / "usr/sbin/policy-rc.d").unlink()


@dataclass(frozen=True)
class Debian:
    suite: str
    architecture: str
    cache: Path

    @property
    def folder(self):
        return self.cache / f"{self.suite}-{self.architecture}"

    @property
    def native(self):
        """Whether the host can run its programs."""
        return self.architecture == run("dpkg", "--print-architecture").strip()

    def tree(self):
        """The system's files. For another architecture they are unpacked, and not yet configured."""

        def make(root):
            options = [
                "--variant=minbase",
                f"--arch={self.architecture}",
                f"--include={','.join(SYSTEM.split())}",
            ]
            run("debootstrap", *options, *([] if self.native else ["--foreign"]), self.suite, root)
            for name, text in FILES.items():
                write(root / name, text)
            (root / "boot/firmware").mkdir(parents=True)
            if self.native:
                in_chroot(
                    root, f"apt-get update\napt-get install -y --no-install-recommends {LARGE}{LAST_STEPS}"
                )

        return kept(self.folder / "tree", make)

    def apt(self, *arguments, status=None, program="apt-get", **options):
        """The host's apt, with this system's packages and a state of its own."""
        state = self.folder / "apt"
        settings = {
            "APT::Architecture": self.architecture,
            "APT::Architectures": self.architecture,
            "APT::Sandbox::User": "root",
            "APT::Install-Recommends": "false",
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": "/dev/null",
            "Dir::State": state,
            "Dir::State::status": status or "/dev/null",
            "Dir::Cache": state,
        }
        flags = [f"-o{name}={value}" for name, value in settings.items()]
        if not (state / "sources.list").exists():
            for partial in ("lists/partial", "archives/partial"):
                (state / partial).mkdir(parents=True, exist_ok=True)
            write(state / "sources.list", f"deb http://deb.debian.org/debian {self.suite} main\n")
            run("apt-get", *flags, "update")
        return run(program, *flags, *arguments, **options)

    def kernel(self):
        """A folder with `vmlinuz`, `initrd` and `modules`. Nothing of the guest's has to run to make it."""

        def make(folder):
            folder.mkdir()
            needs = self.apt("depends", f"linux-image-{self.architecture}", program="apt-cache").split()
            package = needs[needs.index("Depends:") + 1]
            self.apt("download", package, "busybox-static", cwd=folder)
            unpacked, initrd = folder / "unpacked", folder / "initrd.d"
            for deb in folder.glob("*.deb"):
                run("dpkg", "--extract", deb, unpacked)
            next(unpacked.glob("boot/vmlinuz-*")).rename(folder / "vmlinuz")
            next(unpacked.glob("**/lib/modules")).rename(folder / "modules")
            (folder / "lib").symlink_to(".")
            (version,) = os.listdir(folder / "modules")
            run("depmod", "--basedir", folder, version)

            write(initrd / "init", INIT, 0o755)
            for name in ("dev", "root", "modules"):
                (initrd / name).mkdir()
            shutil.copy(next(unpacked.glob("**/bin/busybox")), initrd)
            steps = run(
                "modprobe", "-d", folder, "-S", version, "--show-depends", "-a", *ROOT_DISK_MODULES.split()
            )
            modules = dict.fromkeys(
                step.split()[1] for step in steps.splitlines() if step.startswith("insmod")
            )
            for number, module in enumerate(modules):
                shutil.copy(module, initrd / "modules" / f"{number:02}-{Path(module).name}")
            run("sh", "-c", "find . | cpio -o -H newc >../initrd", cwd=initrd)
            run("rm", "-r", unpacked, initrd, *folder.glob("*.deb"))

        return kept(self.folder / "kernel", make)

    def write_disk(self, tree, image):
        raw = image.with_suffix(".raw")
        run("cp", "-alnT", self.kernel() / "modules", tree / "usr/lib/modules")
        run("mke2fs", "-qF", "-t", "ext4", "-E", "lazy_itable_init=0", "-d", tree, raw, "6G")
        run("qemu-img", "convert", "-O", "qcow2", raw, image)
        raw.unlink()

    def image(self):
        """The disk of a fresh system, on which voxkiosk has never been."""

        def make(image):
            tree = self.tree()
            if not self.native:
                write(tree / "second-stage", SECOND_STAGE, 0o755)
            self.write_disk(tree, image)
            if not self.native:
                with tempfile.TemporaryDirectory() as name, Machine(self, image, Path(name), name) as machine:
                    machine.start("run=/second-stage panic=-1")
                    machine.wait_until_off()
                    console = (machine.folder / "console.log").read_text(errors="replace")
                    assert "The system is configured" in console, console[-4000:]
                    run("qemu-img", "commit", machine.card)

        return kept(self.folder / "image.qcow2", make)
