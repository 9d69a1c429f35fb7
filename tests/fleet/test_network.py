"""What `fleet enrol` writes for TLS, WebSockets and proxies."""

import getpass
import stat
import subprocess
from datetime import timedelta

import pytest
from click.testing import CliRunner
from rigs import until
from rigs.broker import Mosquitto
from rigs.fleet import Collector, stored_ids
from rigs.proxy import PASSWORD, USER, Tinyproxy
from rigs.records import append

from voxkiosk.cli import main
from voxkiosk.config import load_config
from voxkiosk.daemon.remote import Remote
from voxkiosk.doctor.delivery import check_broker
from voxkiosk.fleet.enrolment import certificates
from voxkiosk.mqtt.connection import Broker
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.storage.outbox import Outbox


def fleet(*arguments, status=0):
    done = CliRunner().invoke(main, ["fleet", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.csv").write_text("device,site\nk1,north\n")
    return tmp_path / "enrolment"


def enrol(*options, status=0):
    return fleet("enrol", "list.csv", *options, status=status)


def verifies(folder, file, *options):
    command = ["openssl", "verify", "-x509_strict", "-purpose", "sslserver", *options]
    authority = ["-CAfile", folder / "devices/k1/ca.pem"]
    return subprocess.run([*command, *authority, folder / file], capture_output=True).returncode == 0


def test_the_certificates_pass_strict_checks_and_their_keys_stay_private(folder):
    enrol("--broker", "Bücher.invalid", "--make-certificates", "--broker-alias", "192.0.2.7")
    fleet("certificate", "db.invalid")
    assert verifies(folder, "broker/server.pem", "-verify_hostname", "xn--bcher-kva.invalid")
    assert verifies(folder, "broker/server.pem", "-verify_ip", "192.0.2.7", "-attime", "1600000000")
    assert verifies(folder, "servers/db.invalid/server.pem", "-verify_hostname", "db.invalid")
    assert not verifies(folder, "broker/server.pem", "-verify_hostname", "db.invalid")
    keys = {
        str(path.relative_to(folder)): stat.S_IMODE(path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_file() and b"PRIVATE KEY" in path.read_bytes()
    }
    assert keys == dict.fromkeys(
        ["authority/ca.key", "broker/server.key", "servers/db.invalid/server.key"], 0o600
    )


def test_the_brokers_certificate_is_renewed_when_due_and_the_kiosks_need_nothing(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "SERVER_LIFE", timedelta(days=300))
        enrol("--broker", "b.invalid", "--make-certificates")
    for options in ([], ["--again", "@broker"], ["--broker-alias", "c.invalid"]):
        before = (folder / "broker/server.key").read_bytes()
        assert "1 unchanged.\nThe broker has a new certificate" in enrol(*options)
        assert (folder / "broker/server.key").read_bytes() != before and verifies(folder, "broker/server.pem")
        assert "certificate" not in enrol()


def test_nothing_that_kiosks_trust_is_replaced_unasked(folder):
    enrol("--broker", "b.invalid", "--make-certificates")
    (folder / "authority/ca.key").rename("safe.key")
    (folder / "broker/server.key").unlink()
    assert "1 unchanged" in enrol()
    assert "ca.key back" in enrol("--again", "@broker", status=1)
    (folder / "authority/ca.pem").rename(folder / "broker/server.pem")
    assert "ca.pem back" in enrol(status=1)
    (folder / "broker").rename("theirs")
    (folder.parent / "other").mkdir()
    (folder.parent / "theirs").rename("other/broker")
    assert "another authority" in enrol(
        "--folder", "other", "--broker", "b.invalid", "--make-certificates", status=1
    )


def test_a_new_authority_disowns_the_certificates_of_the_old(folder):
    enrol("--broker", "b.invalid", "--make-certificates")
    fleet("certificate", "db.invalid")
    assert "1 changed" in enrol("--again", "@authority") and "Wrote" in fleet("certificate", "db.invalid")
    assert verifies(folder, "broker/server.pem") and verifies(folder, "servers/db.invalid/server.pem")
    assert not verifies(folder, next(folder.glob("authority/broker-server.pem.replaced-*")))


def test_a_site_has_its_own_proxy_or_none(folder):
    def proxies():
        configs = [load_config(folder / f"devices/k{number}/kiosk.toml") for number in (1, 2, 3)]
        return [(config.mqtt.proxy, config.secret("proxy-password")) for config in configs]

    (folder.parent / "list.csv").write_text("device,site,Proxy\nk1,a,\nk2,b,None\nk3,c,me@c.invalid:80\n")
    options = ["--broker", "wss://b.invalid", "--proxy", "http://all.invalid:80"]
    assert "enrolment/proxies/me@c.invalid" in enrol(*options, status=1)
    assert not (folder / "devices").exists()
    (folder / "proxies/me@c.invalid").write_text("pass word\r\n")
    enrol(*options)
    assert proxies() == [("http://all.invalid:80", None), (None, None), ("me@c.invalid:80", b"pass word")]
    (folder.parent / "list.csv").write_text("device,site\nk1,a\nk2,b\nk3,c\n")
    enrol("--proxy", "none")
    assert proxies() == [(None, None)] * 3
    assert "proxy-password" in enrol("--proxy", "me:secret@c.invalid:80", status=1)
    assert "secret" not in (folder / "register.json").read_text()


def test_a_whole_fleet_works_over_websockets_through_a_proxy(folder, tmp_path):
    broker = Mosquitto(tmp_path / "mosquitto")
    proxy = Tinyproxy(tmp_path / "proxy", [broker.port], login=True)
    (folder / "proxies").mkdir(parents=True)
    (folder / f"proxies/{USER}@127.0.0.1").write_text(PASSWORD)
    address = f"wss://127.0.0.1:{broker.port}/mqtt"
    enrol("--broker", f"127.0.0.1:{broker.guarded_port}", "--make-certificates")
    earlier = load_config(folder / "devices/k1/kiosk.toml")
    enrol("--broker", address, "--proxy", proxy.url, "--broker-dir", folder / "broker")
    for role in ("operator", "collector"):
        with (folder / f"accounts/{role}/fleet.toml").open("a") as settings:
            settings.write(f'proxy = "{proxy.url}"\n')
        (folder / f"accounts/{role}/credentials/proxy-password").write_text(PASSWORD)
    enrol()
    conf = (folder / "broker/mosquitto.conf").read_text()
    (broker.folder / "conf").write_text(f"user {getpass.getuser()}\n{conf}")
    config, outbox = load_config(folder / "devices/k1/kiosk.toml"), Outbox(tmp_path, "board")
    made, operator = [outbox.use(append).id for _ in range(3)], folder / "accounts/operator/fleet.toml"
    uplink = Uplink(
        Broker(config.mqtt, config), "k1", "board", outbox, Remote(config.privacy, outbox, print).obey
    )
    database = tmp_path / "fleet.db"
    with (
        broker,
        proxy,
        uplink,
        Collector(folder / "accounts/collector/fleet.toml", database, tmp_path / "log") as collector,
    ):
        assert check_broker(config).status == "ok"
        collector.ready()
        until(lambda: stored_ids(database) == sorted(made), "the results")
        assert "1 online" in fleet("status", "--config", operator)
        assert "k1" in fleet("ping", "all", "--config", operator)
        assert proxy.tunnels() == broker.log().count("New client connected") > 8
        assert check_broker(earlier).status == "ok"
    outbox.close()
