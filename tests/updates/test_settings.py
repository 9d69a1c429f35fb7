"""Sent settings, keys and credentials: what may travel, and what is in force afterwards. No daemon runs."""

import base64
import itertools
import json
import shutil

import pytest
from rigs.daemon import DEVICE, Daemon
from rigs.updates import Operator, voxkiosk

from voxkiosk.config import load_config
from voxkiosk.config.digest import differing, hashes
from voxkiosk.config.kiosk import OPEN_SETTINGS
from voxkiosk.mqtt.messages import UpdateReport
from voxkiosk.staff.passphrase import Passphrase
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.credentials import require_replaceable
from voxkiosk.updates.format import Offer, UpdateFile, targets_of
from voxkiosk.updates.installed import InstalledUpdates
from voxkiosk.updates.keys import UpdateError
from voxkiosk.updates.staging import stage

SITE_KEY = "0123456789abcdef" * 4


@pytest.fixture
def operator(tmp_path):
    return Operator(tmp_path / "operator")


@pytest.fixture
def kiosk(tmp_path, operator):
    return operator.kiosk(tmp_path / "kiosk", start="button", screen__timeout_s=45)


def take(kiosk, *paths):
    """As the daemon does, with a self-test that passes."""
    kiosk.state.mkdir(exist_ok=True)
    for path in paths:
        config, installed = load_config(kiosk.config), InstalledUpdates(kiosk.state)
        file = UpdateFile(path, config.updates.keys, targets_of(DEVICE, config.groups))
        id, update = file.offer.id, file.update
        require_replaceable(update, config)
        if installed.state.newer_parts(update):
            installed.reserve(id)
            stage(installed.place(id), update.files, file.pieces, ())
            report = UpdateReport(id=id, state="waiting")
            installed.switch(report, update, in_menu=False, own=config.own)
            installed.approve(installed.state.trial)
    return load_config(kiosk.config)


def refusal(operator, *options, to="all"):
    out = operator.folder / "refused.update"
    run = voxkiosk("update", "sign", "--key", operator.key_file, "--to", to, "--out", out, *options)
    assert run.exit_code == 1 and not out.exists()
    return run.stderr


def signed_by_hand(operator, **fields):
    update = {"serial": 1, "targets": ["all"], "files": {}} | fields
    lines = b"voxkiosk update 2\n%s\n" % json.dumps(update).encode()
    return Offer(lines + base64.b64encode(operator.key.sign(lines)) + b"\n")


def edit(kiosk, line):
    kiosk.config.write_text(f"{kiosk.config.read_text()}{line}\n")


def test_only_these_settings_are_open():
    """Before you add one: it must not open the microphone, send more or elsewhere, keep more, or delete."""
    assert set(OPEN_SETTINGS) == {
        *("pack", "groups", "age", "date_order", "staff.idle_s", "updates.self_test_s"),
        *(f"microphone.{key}" for key in ("name", "rate", "channels", "channel", "speaker")),
        *(f"screen.{key}" for key in ("packs", "consent", "languages", "timeout_s", "vowel_s", "rotate")),
        *(f"mqtt.{key}" for key in ("ca_file", "version", "keepalive_s", "health_s")),
    }


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("start", "auto"),
        ("privacy.allow_remote_start", True),
        ("privacy.keep_recordings", True),
        ("privacy.retention_days", 1),
        ("mqtt.host", "localhost"),
        ("panel.hands_free", True),
        ("screen.identify", "required"),
        ("screen.consent", False),
        ("backup.keep", 1),
        ("updates.locked", []),
        ("site", "Elsewhere"),
    ],
)
def test_the_sites_own_decisions_are_refused_by_name_at_both_ends(operator, key, value):
    (path := operator.folder / "s.toml").write_text(f"{key.upper()} = {json.dumps(value)}")
    assert f"s.toml: {key} " in refusal(operator, "--settings", path)
    with pytest.raises(UpdateError, match=f"^{key} .*the site's own decision"):
        signed_by_hand(operator, settings={key: value}).verified([operator.key.public])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"settings": {"START": "auto"}}, "START"),
        ({"settings": {"privacy": {"keep_recordings": True}}}, "privacy"),
        ({"settings": {"screen.from_a_later_release": 1}}, "from_a_later_release"),
        ({"settings": {"mqtt.ca_file": None}}, "mqtt.ca_file"),
        ({"settings": {"screen.languages": ["/etc/words.toml"]}}, "not in the update"),
        ({"settings": {"screen.timeout_s": 1}}, "timeout_s"),
        ({"credentials": {"site-key": {}}}, "site-key"),
        ({"credentials": {"backup-passphrase": {}}}, "backup-passphrase"),
        ({}, "holds nothing"),
    ],
)
def test_a_kiosk_refuses_what_the_signing_command_would_not_write(operator, fields, cause):
    with pytest.raises(UpdateError, match=cause):
        signed_by_hand(operator, **fields).verified([operator.key.public])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[screen]\ntimeout = 90", "did you mean 'timeout_s'"),
        ('[screen]\npacks = ["intake.toml"]', "give the pack's name"),
        ('[mqtt]\nca_file = "operator.key"', "holds a private key"),
        ('[mqtt]\npassword = "secret"', "credentials/mqtt-password"),
        ("[updates]\nkeys = []", "--add-key"),
        ('groups = ["pilot"]', "only to device:ID"),
        ("[screen]\nrotate = 90\nRotate = 0", "given twice"),
    ],
)
def test_a_mistake_is_named_at_signing(operator, text, cause):
    (path := operator.folder / "s.toml").write_text(text)
    assert cause in refusal(operator, "--settings", path)


def test_precedence_does_not_depend_on_the_order_of_arrival(tmp_path, operator, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    updates = [
        operator.settings(
            "screen.timeout_s = 31\nstaff.idle_s = 9\nage = 'under_14'"
        ),  # the last replaces it
        operator.settings("screen.timeout_s = 100", to=f"device:{DEVICE}"),
        operator.settings("screen.timeout_s = 200\nscreen.vowel_s = 2", to="group:wards"),
        operator.settings("screen.timeout_s = 300\nscreen.vowel_s = 3\nstaff.idle_s = 3"),
    ]
    for number, order in enumerate(itertools.permutations(updates)):
        kiosk = operator.kiosk(tmp_path / str(number), screen__rotate=90, staff__idle_s=50)
        config = take(kiosk, *order)
        found = config.screen.timeout_s, config.screen.vowel_s, config.staff.idle_s, config.screen.rotate
        assert found == (100, 2, 3, 90) and config.age is None
    assert take(kiosk, operator.settings("", to=f"device:{DEVICE}")).screen.timeout_s == 200
    moved = take(kiosk, operator.settings('groups = ["clinics"]', to=f"device:{DEVICE}"))
    assert (moved.groups, moved.screen.timeout_s) == (("clinics",), 300)


def test_the_site_keeps_what_it_locks_and_gains_no_table(operator, kiosk):
    edit(kiosk, 'updates.locked = "Screen.timeout_s"')
    config = take(kiosk, operator.settings("screen.timeout_s = 99\nscreen.vowel_s = 2\nmqtt.health_s = 5"))
    assert (config.screen.timeout_s, config.screen.vowel_s, config.mqtt) == (45, 2, None)
    shown = voxkiosk("settings", "--config", kiosk.config).stdout.splitlines()
    assert {"screen.timeout_s = 45.0", "screen.vowel_s = 2.0  # sent to all"} <= set(shown)


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("microphone.name", "microphone.channels = 2\nmicrophone.name", "microphone"),
        ("button", "auto", "screen"),
    ],
)
def test_a_later_edit_that_clashes_costs_only_that_table(operator, kiosk, old, new, lost):
    sent = set(take(kiosk, operator.settings("microphone.channel = 4\nscreen.consent = 'Agreed?'")).origins)
    kiosk.config.write_text(kiosk.config.read_text().replace(old, new))
    config = load_config(kiosk.config)
    assert [key.partition(".")[0] for key in sent - config.origins.keys()] == [
        lost
    ] and lost in config.faults[0]
    assert (config.microphone.channel is None, config.screen.consent is True) == (
        lost == "microphone",
        lost == "screen",
    )


def test_a_sent_menu_names_built_in_own_and_sent_packs(operator, kiosk):
    def menu(*updates):
        active = ActiveContent.configured(take(kiosk, *updates)).updated(InstalledUpdates(kiosk.state))
        return [pack.name for pack in active.menu()]

    chosen = operator.pack("intake")
    listed = operator.settings('pack = "interview"\nscreen.packs = ["intake", "yes-no"]')
    assert menu(chosen, listed) == ["interview", "intake", "yes-no"]
    shutil.rmtree(kiosk.state)
    assert menu(listed, chosen) == ["interview", "intake", "yes-no"]
    assert menu(operator.settings("")) == ["yes-no"]


def test_a_key_is_retired_only_by_its_successor_and_for_good(tmp_path, operator, kiosk):
    successor, late = Operator(tmp_path / "successor"), operator.settings("screen.vowel_s = 2")
    assert "cannot retire itself" in refusal(operator, "--retire-key", operator.public_file)
    added = operator.sign("--add-key", successor.public_file)
    assert take(kiosk, added).updates.keys == (operator.key.public, successor.key.public)
    assert take(kiosk, successor.sign("--retire-key", operator.public_file)).updates.keys == (
        successor.key.public,
    )
    assert take(kiosk, successor.sign("--add-key", operator.public_file)).updates.keys == (
        successor.key.public,
    )
    with pytest.raises(UpdateError, match="not signed with a trusted key"):
        take(kiosk, late)
    other = Operator(tmp_path / "other").key.public  # the site turns to another operator
    kiosk.config.write_text(kiosk.config.read_text().replace(operator.key.public, other))
    assert load_config(kiosk.config).updates.keys == (other,)


def test_a_credential_travels_encrypted_and_replaces_only_the_one_that_it_found(operator, kiosk):
    (own := kiosk.folder / "credentials").mkdir()
    (own / "site-key").write_text(SITE_KEY)
    (file := operator.folder / "staff-passphrase").write_text("in plain words")
    options = "--credential", file, "--site-key", own / "site-key"
    assert "holds no hash" in refusal(operator, *options)
    file.write_text(new := Passphrase(b"s" * 16, b"n" * 32).stored)
    update = operator.sign(*options)
    sealed = base64.b64decode(*UpdateFile(update).update.credentials["staff-passphrase"].values())
    assert new.encode() not in update.read_bytes() + sealed
    with pytest.raises(UpdateError, match="has no staff-passphrase"):
        take(kiosk, update)
    (own / "staff-passphrase").write_text("the first")
    assert take(kiosk, update).secret("staff-passphrase") == new.encode()
    (own / "staff-passphrase").write_text("set at the kiosk")
    assert load_config(kiosk.config).secret("staff-passphrase") == b"set at the kiosk"
    (own / "site-key").write_text(SITE_KEY[::-1])
    with pytest.raises(UpdateError, match="not encrypted for this kiosk's site key"):
        take(kiosk, update)


def test_a_sent_authority_gives_way_to_a_new_enrolment(tmp_path, operator):
    kiosk = operator.kiosk(tmp_path / "kiosk", mqtt__port=8883, mqtt__ca_file="ca.pem")
    (kiosk.folder / "ca.pem").write_text("first")
    (operator.folder / "ca.pem").write_text("sent")
    assert take(kiosk, operator.settings('mqtt.ca_file = "ca.pem"')).mqtt.ca_file.read_text() == "sent"
    (kiosk.folder / "ca.pem").write_text("enrolled anew")
    assert load_config(kiosk.config).mqtt.ca_file.read_text() == "enrolled anew"


def test_a_restore_keeps_the_later_settings_and_every_retirement(tmp_path, operator, kiosk):
    successor = Operator(tmp_path / "successor")
    for_group = operator.settings("screen.vowel_s = 2", to="group:wards")
    first, added = (
        operator.settings("screen.timeout_s = 100"),
        operator.sign("--add-key", successor.public_file),
    )
    take(kiosk, for_group, first, added)
    backed_up = InstalledUpdates(kiosk.state).state
    shutil.rmtree(kiosk.state)
    take(kiosk, operator.settings("screen.timeout_s = 200"), added)
    take(kiosk, successor.sign("--retire-key", operator.public_file))
    InstalledUpdates(kiosk.state).restore(backed_up)
    config = load_config(kiosk.config)
    assert (config.screen.timeout_s, config.screen.vowel_s) == (200, 2)
    assert config.updates.keys == (successor.key.public,)


def test_only_what_needs_format_2_is_written_in_it(operator, kiosk):
    def formats(update):
        take(kiosk, update)
        state = json.loads((kiosk.state / "updates/state.json").read_text())
        return update.read_bytes().split(b"\n")[0], state["format"]

    assert formats(pack := operator.pack("new")) == (b"voxkiosk update 1", 1)
    assert set(json.loads(pack.read_bytes().split(b"\n")[1])) == {
        "serial",
        "targets",
        "pack",
        "standby",
        "files",
    }
    assert formats(operator.settings("")) == (b"voxkiosk update 2", 2)


def test_the_digest_leaves_out_what_is_a_devices_own_and_where_a_setting_came_from(tmp_path, operator):
    common = {"updates__keys": [operator.key.public], "mqtt__port": 1883}
    one = Daemon(tmp_path / "one", **common, screen__vowel_s=5, mqtt__ca_file="old.pem")
    own = {"device": "k2", "site": "South", "microphone__name": "other", "screen__rotate": 90}
    two = Daemon(tmp_path / "two", **common, **own, screen__timeout_s=90, mqtt__ca_file="ca.pem")
    for folder in (operator.folder, two.folder):
        (folder / "ca.pem").write_text("the new authority")
    (two.folder / "credentials").mkdir()
    (two.folder / "credentials/mqtt-password").write_text("secret")
    wanted = hashes(load_config(two.config))
    assert differing(hashes(load_config(one.config)), wanted) == ["mqtt.ca_file", "screen.timeout_s"]
    config = take(one, operator.settings('screen.timeout_s = 90\nmqtt.ca_file = "ca.pem"'))
    assert hashes(config) == wanted
    assert hashes(config, per_device=True) != hashes(load_config(two.config), per_device=True)
