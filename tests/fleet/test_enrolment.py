import getpass
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from rigs import until
from rigs.broker import Mosquitto, certificate

from voxkiosk.cli import main
from voxkiosk.config import load_config
from voxkiosk.fleet.roster import connected, known_devices, retained_topics
from voxkiosk.fleet.settings import load_fleet
from voxkiosk.mqtt.connection import Broker, RefusedError
from voxkiosk.mqtt.trial import try_out
from voxkiosk.storage.pseudonyms import site_key
from voxkiosk.updates.keys import SigningKey

TABLE = (
    'device,site,groups\nward-3,North Clinic,"clinics, pilot"\nward-4,north  clinic,\nlib-1,../Bücherei,x\n'
)


@pytest.fixture
def enrol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table=TABLE, *options, status=0):
        (tmp_path / "list.csv").write_bytes(table.encode())
        done = CliRunner().invoke(
            main, ["fleet", "enrol", "list.csv", *map(str, options)], catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return done.output

    return run


@pytest.fixture
def folder(enrol, tmp_path):
    enrol(TABLE, "--broker", "broker.invalid")
    return tmp_path / "enrolment"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kiosk(folder, name):
    return load_config(folder / "devices" / name / "kiosk.toml")


def test_each_kiosk_gets_its_own_password_and_its_sites_key(folder):
    configs = [kiosk(folder, name) for name in ("ward-3", "ward-4", "lib-1")]
    first = configs[0]
    assert (first.device, first.site, first.groups) == ("ward-3", "North Clinic", ("clinics", "pilot"))
    assert (first.mqtt.username, first.mqtt.address, first.mqtt.encrypted) == (
        "ward-3",
        ("broker.invalid", 8883),
        True,
    )
    assert first.screen is not None
    assert site_key(first) == site_key(configs[1]) != site_key(configs[2])
    assert len({config.secret("mqtt-password") for config in configs}) == 3


def test_secrets_are_private_and_each_is_only_where_it_is_needed(folder):
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    for name in contents(folder):
        if not name.endswith(".toml"):
            assert stat.S_IMODE((folder / name).stat().st_mode) == 0o600, name

    def holders(secret):
        return sorted(name for name, content in contents(folder).items() if secret in content)

    assert holders(kiosk(folder, "lib-1").secret("mqtt-password")) == [
        "devices/lib-1/credentials/mqtt-password"
    ]
    assert [name.split("/")[0] for name in holders(kiosk(folder, "lib-1").secret("site-key"))] == [
        "devices",
        "sites",
    ]


def test_enrolling_again_changes_no_credential_and_keeps_an_operators_settings(enrol, folder):
    with open(folder / "accounts/collector/fleet.toml", "a") as file:
        file.write('version = "3.1.1"\n\n[collector]\nretention_days = 30\n')
    before = contents(folder)
    assert "0 new, 0 changed, 3 unchanged" in enrol()
    assert {name for name, _ in contents(folder).items() ^ before.items()} <= {
        "accounts/collector/fleet.toml"
    }
    collector = load_fleet(folder / "accounts/collector/fleet.toml")
    assert (collector.mqtt.version, collector.collector.retention_days) == ("3.1.1", 30)
    shutil.rmtree(folder / "devices/ward-4")  # as once it has been delivered
    output = enrol("device,site,group\nward-4,North Clinic,a\nward-5,NORTH CLINIC,\n")
    assert "1 new, 1 changed" in output and "still enrolled: lib-1, ward-3" in output
    assert (folder / "broker/passwords").read_bytes().startswith(before["broker/passwords"])
    assert kiosk(folder, "ward-4").secret("mqtt-password") is None
    assert site_key(kiosk(folder, "ward-5")) == site_key(kiosk(folder, "ward-3"))


def test_a_kiosk_that_moves_gets_its_new_sites_key_and_a_lost_key_is_not_replaced(enrol, folder):
    assert "other pseudonyms there: lib-1" in enrol("device,site\nlib-1,North Clinic\n")
    assert site_key(kiosk(folder, "lib-1")) == site_key(kiosk(folder, "ward-3"))
    (folder / "sites/north clinic.key").unlink()
    assert "north clinic.key back" in enrol(status=1)


def test_a_password_that_a_power_cut_left_empty_is_made_anew(enrol, folder):
    (folder / "devices/lib-1/credentials/mqtt-password").write_bytes(b"")
    assert "enrol them again: lib-1" in enrol()
    assert len(kiosk(folder, "lib-1").secret("mqtt-password")) == 32


def test_a_password_file_that_was_moved_away_is_not_replaced(enrol, folder):
    shutil.rmtree(folder / "broker")
    assert "passwords back" in enrol(status=1)


@pytest.mark.parametrize(
    "table",
    [
        '\ufeffAll\r\n\r\n Site ;DEVICE;Groups;Notes\r\nNorth Clinic; ward-3 ;"clinics;pilot";\r\n;;;\r\n',
        "device\tsite\tgroup\nward-3\tNorth\u00a0Clinic\tclinics|pilot|clinics",
        'sep=;\ndevice;site;groups\nward-3;North Clinic;"clinics\r\npilot"\n',
    ],
)
def test_a_list_as_a_spreadsheet_saves_it_reads_the_same(enrol, folder, table):
    assert "0 new, 0 changed, 1 unchanged" in enrol(table)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("../k,north,", "line 3: device: '../k' is no device id"),
        ("@collector,north,", "line 3: device: '@collector' is no device id"),
        ("k2,,", "line 3: no site is given"),
        ("K1,north,", "line 3: K1 is also on line 2"),
        ("WARD-3,north,", "line 3: WARD-3 was enrolled as ward-3"),
        ("k2,north,east wing", "line 3: the group 'east wing'"),
        ("k2,north,a,b", "line 3: 4 cells under 3 column names"),
        ("device,site,groups", "line 3: the header is repeated"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_written(enrol, folder, rows, cause):
    before = contents(folder)
    assert cause in enrol(f"device,site,groups\nk1,north,\n{rows}\n", status=1)
    assert contents(folder) == before


def test_a_template_a_pack_column_and_an_update_key_reach_each_kiosk_and_are_remembered(enrol, tmp_path):
    (tmp_path / "all.toml").write_text(
        'Pack = "interview"\n[MQTT]\nhost = "b.invalid"\nprefix = "a/b"\n[panel]\nport = "/dev/x"'
    )
    key = SigningKey.generate(tmp_path / "operator.key")
    assert "no public key" in enrol(TABLE, "--template", "all.toml", "--update-key", "operator.key", status=1)
    enrol(TABLE, "--template", "all.toml", "--update-key", "operator.pub")
    enrol('device,site,pack\nk1,"a ""b"" \\ = [c]",clinic\nk2,c,\n')
    first, second = (kiosk(tmp_path / "enrolment", name) for name in ("k1", "k2"))
    assert (first.site, first.pack, second.pack) == ('a "b" \\ = [c]', "clinic", "interview")
    assert (first.updates.keys, first.panel.port, first.screen) == ((key.public,), "/dev/x", None)
    assert "pattern write a/b/%u/result" in (tmp_path / "enrolment/broker/acl").read_text()


def test_an_enrolled_kiosk_logs_in_over_tls(enrol, tmp_path):
    broker, files = Mosquitto(tmp_path / "mosquitto"), tmp_path / "enrolment/broker"
    cert, key = certificate(tmp_path, "server")
    (tmp_path / "both.pem").write_text(key.read_text() + cert.read_text())
    enrol(TABLE, "--broker", f"127.0.0.1:{broker.port}", "--ca-file", "both.pem", "--broker-dir", files)
    assert not any(b"PRIVATE" in content for content in contents(tmp_path / "enrolment").values())
    for file in (cert, key):
        shutil.copy(file, files)
    (broker.folder / "conf").write_text(
        f"user {getpass.getuser()}\n" + (files / "mosquitto.conf").read_text()
    )
    config = kiosk(tmp_path / "enrolment", "ward-3")
    with broker:
        assert config.mqtt.encrypted
        try_out(Broker(config.mqtt, config), "ward-3", "test")
        assert known_devices(load_fleet(tmp_path / "enrolment/accounts/monitor/fleet.toml")) == []


def test_a_group_in_two_spellings_is_refused_within_a_list_and_across_lists(enrol, folder):
    for table in (TABLE + "k9,x,Pilot\n", "device,site,groups\nk9,x,Pilot\n"):
        assert "the group Pilot is also written pilot" in enrol(table, status=1)
    assert "1 changed" in enrol(TABLE.replace("pilot", "Pilot"))


def test_a_pack_is_a_built_in_one_in_any_letter_case_or_a_file(enrol, folder):
    table = "device,site,pack\nk1,x,Interview\nk2,x,Intake.toml\n"
    assert "no built-in pack 'intervew'" in enrol(table + "k3,x,intervew\n", status=1)
    enrol(table)
    assert kiosk(folder, "k1").pack == "interview" and kiosk(folder, "k2").pack.endswith("k2/Intake.toml")


@pytest.mark.parametrize(
    ("template", "cause"),
    [('pack = "clinic"', "nothing can start a visit"), ('pack = "clinik"\n[screen]', "no built-in pack")],
)
def test_a_template_with_which_no_kiosk_would_start_is_refused(enrol, folder, template, cause):
    before = contents(folder)
    (folder.parent / "all.toml").write_text(template)
    assert cause in enrol(TABLE, "--template", "all.toml", status=1) and contents(folder) == before


def test_the_acl_keeps_the_groups_of_kiosks_that_a_later_list_leaves_out(enrol, folder):
    enrol("device,site,groups\nlib-1,../Bücherei,y\n")
    rules = (folder / "broker/acl").read_text().replace("topic read voxkiosk/v1-updates/group/", "")
    assert rules.endswith("user ward-3\nclinics/#\npilot/#\nuser lib-1\ny/#\n")


def test_an_own_rule_without_a_user_is_refused_and_not_given_to_the_last_kiosk(enrol, folder):
    (folder / "broker/acl.local").write_text("# for the user below\n topic read #\nuser late\n")
    assert "put a `user` line before" in enrol(status=1)


def test_one_run_retires_a_kiosk_that_reports_until_the_reload(fleet, monkeypatch):
    monkeypatch.setattr("voxkiosk.fleet.remote.REPLY_WITHIN_S", 2)
    kiosks = fleet.kiosks()
    command = ["fleet", "retire", "k1", "--folder", str(fleet.enrolment), "--wait", "60"]
    with ThreadPoolExecutor() as pool:
        retiring = pool.submit(CliRunner().invoke, main, command, catch_exceptions=False)
        until(lambda: len(kiosks["k1"].commands) >= 2, "a second ping")
        kiosks.do(lambda kiosk: kiosk.tell_health(backlog=1), ["k1"])
        until(lambda: [device["backlog"] for device in fleet.status("k1")] == [1], "its health")
        fleet.broker.reload()
    assert "Waiting" in retiring.result().output and "Still connected" not in retiring.result().output
    assert [device["device"] for device in fleet.status()] == ["k0", "k2", "k3"]


def test_a_retired_kiosk_is_shut_out_and_leaves_nothing_on_the_broker(enrol, fleet):
    kiosks, operator = fleet.kiosks(), load_fleet(fleet.config("operator"))
    config, table = kiosk(fleet.enrolment, "k1"), (fleet.folder / "devices.csv").read_text()
    stolen = Broker(config.mqtt, config)
    offers = [f"voxkiosk/v1-updates/device/{name}/models/offer" for name in ("k0", "k1")]
    with connected(operator) as (_, connection):
        connection.publish_all([(offer, "x") for offer in offers], retain=True)

    def retire(name):
        return CliRunner().invoke(main, ["fleet", "retire", name], catch_exceptions=False).output

    assert "k9 is not enrolled" in retire("k9")
    assert "Still connected: k1" in retire("k1")
    fleet.broker.reload()
    until(lambda: not kiosks["k1"].online, "the broker to drop it")
    assert "Still connected" not in retire("k1")
    assert [device.name for device in known_devices(operator)] == ["k0", "k2", "k3"]
    assert retained_topics(operator, ["voxkiosk/v1-updates/#"]) == offers[:1]

    assert "passed over without --again: k1" in enrol(table)
    assert not (fleet.enrolment / "devices/k1").exists()
    assert "1 new, 0 changed" in enrol(table, "--again", "k1")
    fleet.broker.reload()
    with pytest.raises(RefusedError):
        try_out(stolen, "k1", "test")
    try_out(Broker(config.mqtt, config), "k1", "test")
