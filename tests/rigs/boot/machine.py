"""One QEMU machine: its power, its USB sockets, its display, and commands inside it."""

import base64
import functools
import json
import os
import random
import socket
import subprocess
import time

from rigs.boot import run, wait_for

SERVER, SERVER_NAME = "10.0.2.100", "server.test"
"""The host as the guest sees it. Only the forwarded ports answer, and the guest can reach nothing else."""
DISPLAY = 800, 480

BOARDS = {
    "amd64": ("qemu-system-x86_64 -machine q35,sata=off,smbus=off -vga none", "Nehalem", "ttyS0"),
    "arm64": ("qemu-system-aarch64 -machine virt", "cortex-a72", "ttyAMA0"),
}
# As on a stock Pi, the kernel has no memory controller. Mitigations would halve an emulator's speed.
KERNEL_OPTIONS = "rw quiet cgroup_disable=memory mitigations=off"
# The guest's clock counts instructions, a thousand million to the second. So a busy host makes the guest
# slower by the wall clock, and trips none of its watchdogs. An idle guest follows the host's clock.
INSTRUCTION_CLOCK = "-icount shift=0"


@functools.cache
def kvm_works(architecture, kernel):
    """Inside another virtual machine, KVM may open and then hang. So this boots a kernel to its panic."""
    program, _, _ = BOARDS[architecture]
    options = "-accel kvm -cpu host -m 512 -nodefaults -display none -no-reboot -append panic=-1 -kernel"
    if os.environ.get("BOOT_KVM") == "no":
        return False
    return (
        subprocess.run(
            ["timeout", "10", *f"{program} {options}".split(), kernel], capture_output=True
        ).returncode
        == 0
    )


class Channel:
    """QEMU's monitor or its guest agent. Both speak JSON, a line at a time."""

    def __init__(self, path):
        self._socket = socket.socket(socket.AF_UNIX)
        wait_for(lambda: self._socket.connect_ex(str(path)) == 0, path.name, 60)
        self._socket.settimeout(900)
        self._lines = self._socket.makefile("rb")

    def __call__(self, command, **arguments):
        number = random.getrandbits(31)
        self._socket.sendall(
            json.dumps({"execute": command, "arguments": arguments, "id": number}).encode() + b"\n"
        )
        reply = self._await(lambda message: message.get("id") == number)
        assert "error" not in reply, (command, reply)
        return reply["return"]

    def event(self, name, **data):
        self._await(lambda message: message.get("event") == name and data.items() <= message["data"].items())

    def _await(self, wanted):
        for line in self._lines:
            if wanted(message := json.loads(line)):
                return message
        raise ConnectionError("QEMU has ended")

    def close(self):
        self._lines.close()
        self._socket.close()


class FatDisk:
    """A stick or a boot partition, which the host reads and writes while no guest has it."""

    def __init__(self, path, label):
        self.path = path
        run("mkfs.vfat", "-C", "-n", label, path, 64 * 1024)

    def put(self, *files):
        run("mcopy", "-s", "-i", self.path, *files, "::")
        return self

    def names(self):
        return [line.removeprefix("::/") for line in run("mdir", "-b", "-i", self.path).splitlines()]

    def read(self, name):
        return run("mtype", "-i", self.path, f"::{name}", errors="replace")


class Machine:
    """It starts from a copy of `image`. The folder `shared` is its /mnt, and `ports` are open at SERVER."""

    def __init__(self, debian, image, folder, shared, ports=()):
        self.debian, self.folder, self.shared, self._ports = debian, folder, shared, ports
        self.card = folder / "card.qcow2"
        run("qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", image, self.card)
        self.boot_partition = FatDisk(folder / "boot.img", "bootfs")
        self._process = self.monitor = self._agent = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self.cut_power()

    def start(self, kernel_options=""):
        """Returns at once."""
        program, processor, console = BOARDS[self.debian.architecture]
        kernel = self.debian.kernel()
        if self.debian.native and kvm_works(self.debian.architecture, kernel / "vmlinuz"):
            processor = "-accel kvm -cpu host -smp 2"
        else:
            processor = f"-accel tcg,tb-size=2048 -cpu {processor} {INSTRUCTION_CLOCK}"
        forwards = "".join(
            f",guestfwd=tcp:{SERVER}:{port}-cmd:socat - TCP:127.0.0.1:{port}" for port in self._ports
        )
        # Bookworm's driver for the simpler card lacks the buffer sharing that cage needs.
        graphics = "virtio-gpu-pci" if self.debian.suite == "bookworm" else "bochs-display"
        options = f"""{program} {processor} -m 2G -nodefaults -display none -no-reboot
            -drive file=card.qcow2,if=none,id=card,cache=unsafe -device virtio-blk-pci,drive=card
            -drive file=boot.img,if=none,id=boot,format=raw,cache=unsafe -device virtio-blk-pci,drive=boot
            -device virtio-rng-pci -device virtio-net-pci,netdev=wire,romfile=
            -device {graphics},xres={DISPLAY[0]},yres={DISPLAY[1]},romfile=
            -device qemu-xhci -device virtio-keyboard-pci -device virtio-tablet-pci
            -chardev file,id=console,path=console.log,append=on -serial chardev:console
            -qmp unix:monitor,server=on,wait=off -chardev socket,id=agent,path=agent,server=on,wait=off
            -device virtio-serial-pci
            -device virtserialport,chardev=agent,name=org.qemu.guest_agent.0,id=agent
        """.split()
        options += ["-netdev", f"user,id=wire,restrict=on,ipv6=off{forwards}"]
        options += ["-virtfs", f"local,path={self.shared},mount_tag=host,security_model=none,readonly=on"]
        options += ["-kernel", kernel / "vmlinuz", "-initrd", kernel / "initrd"]
        options += ["-append", f"console={console} {KERNEL_OPTIONS} {kernel_options}"]
        self._process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *options], cwd=self.folder, stdin=subprocess.DEVNULL
        )
        self.monitor = Channel(self.folder / "monitor")
        self.monitor("qmp_capabilities")

    def boot(self):
        """Returns when systemd has started all that it starts at boot."""
        self.start()
        self.monitor.event("VSERPORT_CHANGE", id="agent", open=True)
        self._agent = Channel(self.folder / "agent")
        self.run("systemctl is-system-running --wait", check=False)

    def wait_until_off(self):
        self._process.wait(3600)
        self._disconnect()

    def shut_down(self):
        self._agent("guest-exec", path="systemctl", arg=["poweroff"])
        self.wait_until_off()

    def cut_power(self):
        """All that the guest has not yet written to its disks is lost."""
        self._process.kill()
        self.wait_until_off()

    def _disconnect(self):
        for channel in filter(None, (self.monitor, self._agent)):
            channel.close()
        self._process = self.monitor = self._agent = None

    def run(self, script, *, check=True, log=True, timeout=1800):
        """Runs shell commands as root, and gives what they printed. `commands.log` has them all."""
        began = time.monotonic()
        arguments = [
            "-ec",
            f"exec 2>&1; export HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive; {script}",
        ]
        pid = self._agent("guest-exec", path="sh", arg=arguments, **{"capture-output": True})["pid"]

        def ended():
            status = self._agent("guest-exec-status", pid=pid)
            return status["exited"] and status

        status = wait_for(ended, script, timeout)
        printed = base64.b64decode(status.get("out-data", "")).decode(errors="replace")
        with open(self.folder / "commands.log", "a") as file:
            print(f"# {script}\n{printed if log else ''}[{time.monotonic() - began:.0f} s]", file=file)
        assert not check or status.get("exitcode") == 0, f"`{script}` failed:\n{printed[-4000:]}"
        return printed.strip()

    def share(self, path):
        """Gives the path at which the guest sees a file or a folder of the host's."""
        run("cp", "-al", path, self.shared)
        return f"/mnt/{path.name}"

    def save_journal(self):
        if self._agent:
            (self.folder / "journal.log").write_text(self.run("journalctl --no-hostname", log=False))

    def set_clock(self):
        """A clock that counts instructions falls behind, and apt refuses a repository from the future."""
        self.run(f"date --set=@{time.time():.0f}")

    def plug_in(self, stick):
        name = stick.path.stem
        file = {"driver": "file", "filename": str(stick.path)}
        self.monitor("blockdev-add", driver="raw", file=file, **{"node-name": name})
        self.monitor("device_add", driver="usb-storage", drive=name, id=name, removable=True)

    def pull_out(self, stick):
        """With no unmounting first."""
        self.monitor("device_del", id=stick.path.stem)

    def screenshot(self):
        self.monitor("screendump", filename="screen.ppm")
        return self.folder / "screen.ppm"

    def point_at(self, across, down):
        """Both from 0 to 1."""
        moves = [
            {"type": "abs", "data": {"axis": axis, "value": round(32767 * share)}}
            for axis, share in (("x", across), ("y", down))
        ]
        self.monitor("input-send-event", events=moves)

    def click(self):
        for down in (True, False):
            self.monitor(
                "input-send-event", events=[{"type": "btn", "data": {"button": "left", "down": down}}]
            )

    def press(self, key):
        self.monitor("send-key", keys=[{"type": "qcode", "data": key}], **{"hold-time": 10})
