"""Simulated kiosks on one thread, each with its own connection and login."""

import contextlib
import functools
import hashlib
import json
import queue
import random
import selectors
import socket
import threading
import time
import uuid
from datetime import UTC, datetime

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from rigs import until
from rigs.records import answer, assessment
from voxkiosk.records import VisitEnd

VISIT = ("answer", "answer", "answer", "assessment", "visit")
VERSIONS = {
    "voxkiosk": "0.2.0",
    "encoder": "5f0c2a9be1d4",
    "tagger": "91d7c03e6ab2",
    "grader": "ffb1fa2295b7",
}


@functools.cache
def _bodies():
    results = {"answer": answer(), "assessment": assessment(), "visit": VisitEnd(outcome="complete")}
    return {kind: result.model_dump_json(exclude={"transcript"}) for kind, result in results.items()}


def _digest(*parts):
    return hashlib.md5(repr(parts).encode()).hexdigest()


def result_id(device, seq, life=0, epoch="e1"):
    return str(uuid.UUID(_digest(device, epoch, seq, life)))


def result(device, seq, life=0, epoch="e1", **changes):
    """The payload, always the same for the same arguments. Each `life` of a restored card has other ids."""
    visit, place = divmod(seq - 1, len(VISIT))
    envelope = {
        "format": 1,
        "id": result_id(device, seq, life, epoch),
        "device": device,
        "epoch": epoch,
        "seq": seq,
        "time": "2026-03-02T09:14:07.120394Z",
        "clock_synced": True,
        "kind": VISIT[place],
        "visit": str(uuid.UUID(_digest("visit", device, epoch, visit, life))),
        "pack": "clinic",
        "person": _digest("person", device, visit),
        "microphone": "USB Audio: - (hw:1,0)",
        "versions": VERSIONS,
    } | changes
    text = json.dumps(envelope)
    return (text if "result" in changes else f'{text[:-1]}, "result": {_bodies()[VISIT[place]]}}}').encode()


def health(device, /, **changes):
    return {
        "format": 1, "device": device, "time": datetime.now(UTC).isoformat(), "clock_synced": True,
        "uptime_s": 3600, "microphone": "ok", "panel": "none", "store": "ok", "faults": [], "backlog": 0,
        "takes": 40, "refused_takes": 1, "nomatch_takes": 2, "noise_floor_db": -62.5, "latency_ms": 80,
        "memory_mb": 170, "disk_free_mb": 9000, "temperature_c": 51.2, "pack": "clinic",
        "site_key": "0a1b2c3d", "versions": VERSIONS,
    } | changes  # fmt: skip


class Kiosk:
    """One result is in flight at a time. Change it only through `Kiosks.do`."""

    def __init__(self, name):
        self.name, self.epoch, self.first_seq, self.seq, self.delivered = name, "e1", 1, 0, 0
        self.restored_after = None
        """Later numbers than this have other ids."""
        self.board = f"board-{name}"
        """None for a kiosk of release 0.2.0, which sends nothing that was added with it."""
        self.earlier = []
        self.health, self.commands = {}, []
        self.client, self.online, self._in_flight, self._told = None, False, None, None

    def life(self, seq):
        return int(self.restored_after is not None and seq > self.restored_after)

    def ids(self):
        return [result_id(self.name, seq, self.life(seq), self.epoch) for seq in range(1, self.seq + 1)]

    def status(self, state):
        numbers = {"epoch": self.epoch, "first_seq": self.first_seq, "seq": self.seq}
        if self.board:
            last_id = result_id(self.name, self.seq, self.life(self.seq), self.epoch) if self.seq else None
            numbers |= {"board": self.board, "last_id": last_id, "earlier": self.earlier}
        return json.dumps({"format": 1, "device": self.name, "state": state} | numbers)

    def topic(self, name):
        return f"voxkiosk/v1/{self.name}/{name}"

    def publish(self, name, payload, retain=False):
        return self.client.publish(self.topic(name), payload, qos=1, retain=retain).mid

    def tell_health(self, **changes):
        self.health |= changes
        self.publish("health", json.dumps(health(self.name, **self.health)), retain=True)

    def connected(self):
        self.online, self._in_flight, self._told = True, None, None
        self.client.subscribe(self.topic("command"), qos=1)
        self._tell_status()
        self.tell_health()
        self.advance()

    def advance(self):
        if self.online and not self._in_flight:
            if (seq := max(self.delivered + 1, self.first_seq)) <= self.seq:
                self._in_flight = (
                    self.publish("result", result(self.name, seq, self.life(seq), self.epoch)),
                    seq,
                )
            else:
                self._tell_status()

    def acknowledged(self, mid):
        if self._in_flight and self._in_flight[0] == mid:
            if self._in_flight[1] == max(self.delivered + 1, self.first_seq):  # or else it was rewound
                self.delivered = self._in_flight[1]
            self._in_flight = None
            self.advance()

    def obey(self, payload):
        command = json.loads(payload)
        self.commands.append(command)
        first, id = max(command.get("from_seq", 1), self.first_seq), command["id"]
        reply = {"format": 1, "id": id, "ok": True, "message": "done"}
        if set(command) - {"format", "id", "command", "from_seq", "epoch"}:
            reply |= {"id": None, "ok": False, "message": "Extra inputs are not permitted"}
        elif command["command"] == "resend":
            reply["ok"] = command.get("epoch") in (None, self.epoch) and first <= self.seq
            if reply["ok"]:
                self.delivered = min(self.delivered, first - 1)
            if self.board:
                reply["resending"] = {"board": self.board, "from_seq": first if reply["ok"] else None}
        self.publish("reply", json.dumps(reply))
        self.advance()

    def _tell_status(self):
        if (status := self.status("online")) != self._told:
            self._told = status
            self.publish("status", status, retain=True)


class Kiosks(dict):
    """By name. They reconnect by themselves."""

    def __init__(self, port, passwords):
        super().__init__({name: Kiosk(name) for name in passwords})
        self._port, self._passwords = port, passwords
        self._selector = selectors.DefaultSelector()
        self._tasks = queue.SimpleQueue()
        self._away = dict.fromkeys(self, 0.0)  # when each may try again
        self._unplugged = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.await_delivery()
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._thread.join()
        for kiosk in self.values():
            self._drop(kiosk)
        self._selector.close()

    def do(self, action, names=None):
        """Calls `action(kiosk)` on the kiosks' thread, and waits for that."""
        done = threading.Event()
        self._tasks.put((action, names or list(self), done))
        until(done.is_set, "the kiosks' thread", timeout=300)

    def set(self, name, **values):
        self.do(lambda kiosk: vars(kiosk).update(values), [name])

    def make(self, count, names=None):
        """Each makes that many results."""
        self.do(lambda kiosk: setattr(kiosk, "seq", kiosk.seq + count), names)

    def unplug(self, name):
        self._unplugged.add(name)
        self.do(self._drop, [name])

    def plug_in(self, name):
        self._unplugged.discard(name)

    def await_delivery(self, timeout=120):
        """Until the broker has acknowledged all that the plugged-in kiosks have to say."""

        def settled(kiosk):
            return kiosk.online and kiosk.delivered >= kiosk.seq and not kiosk.client._out_messages

        for kiosk in self.values():
            until(
                lambda k=kiosk: k.name in self._unplugged or settled(k), f"{kiosk.name} to deliver", timeout
            )

    def ids(self):
        return sorted(found for kiosk in self.values() for found in kiosk.ids())

    def _run(self):
        while not self._stopping:
            with contextlib.suppress(queue.Empty):
                action, names, done = self._tasks.get_nowait()
                for name in names:
                    action(self[name])
                    self[name].advance()
                    self._flush(self[name])
                done.set()
            now = time.monotonic()
            # More at once would overflow the broker's queue of 100 connections to accept.
            for name in [n for n, at in self._away.items() if at <= now and n not in self._unplugged][:40]:
                self._connect(self[name])
            for key, _ in self._selector.select(0.01):
                if key.data.client.loop_read():
                    self._drop(key.data)
                self._flush(key.data)

    def _flush(self, kiosk):
        if kiosk.client and kiosk.client.want_write() and kiosk.client.loop_write():
            self._drop(kiosk)

    def _connect(self, kiosk):
        client = Client(CallbackAPIVersion.VERSION2, kiosk.name)
        client.username_pw_set(kiosk.name, self._passwords[kiosk.name])
        client.will_set(kiosk.topic("status"), kiosk.status("lost"), qos=1, retain=True)
        client.on_connect = lambda _c, _u, _flags, reason, _p: reason.is_failure or kiosk.connected()
        client.on_publish = lambda _c, _u, mid, *_: kiosk.acknowledged(mid)
        # An empty one only clears a retained command, and a real kiosk ignores it too.
        client.on_message = lambda _c, _u, message: message.payload and kiosk.obey(message.payload)
        client.on_socket_close = lambda _c, _u, link: self._selector.unregister(link)
        client.on_socket_open = lambda _c, _u, link: self._selector.register(
            link, selectors.EVENT_READ, kiosk
        )
        client.on_socket_register_write = lambda *_: None  # so that it writes only in `_flush`
        try:
            client.connect("127.0.0.1", self._port, keepalive=3600)
        except OSError:
            return self._drop(kiosk)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        kiosk.client = client
        del self._away[kiosk.name]
        self._flush(kiosk)

    def _drop(self, kiosk):
        kiosk.online = False
        if kiosk.client:
            kiosk.client._sock_close()
        kiosk.client = None
        self._away[kiosk.name] = time.monotonic() + random.uniform(0.1, 0.5)
