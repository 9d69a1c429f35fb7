"""Keys and the update file, as the operator's commands make and read them."""

import base64
import json
import stat
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs.daemon import YES_NO, Daemon
from rigs.updates import Operator, changed_set, voxkiosk

from voxkiosk.config import load_config
from voxkiosk.errors import ConfigError
from voxkiosk.updates.format import MAX_OFFER_BYTES, Offer, UpdateFile
from voxkiosk.updates.keys import SigningKey, UpdateError, read_public_key

EMPTY = {"size": 0, "sha256": "0" * 64}


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    return Operator(tmp_path_factory.mktemp("operator"))


@pytest.fixture(scope="module")
def update(operator):
    return operator.pack("new", to="group:wards")


def test_a_key_is_private_never_replaced_and_printed_as_configuration(tmp_path):
    key, secret = tmp_path / "a.key", {"VOXKIOSK_KEY_PASSPHRASE": "pass phrase"}
    made = voxkiosk("update", "keygen", key, "--passphrase", env=secret)
    (tmp_path / "kiosk.toml").write_text(f'pack = "clinic"\n{made.stdout}')
    assert load_config(tmp_path / "kiosk.toml").updates.keys == (read_public_key(tmp_path / "a.pub"),)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600 and "exists" in voxkiosk("update", "keygen", key).stderr
    sign = "update", "sign", "--key", key, "--pack", "clinic", "--to", "all", "--out", tmp_path / "a.update"
    assert "wrong passphrase" in voxkiosk(*sign, input="guess\n").stderr
    assert voxkiosk(*sign, env=secret).exit_code == 0
    shown = voxkiosk("update", "show", tmp_path / "a.update", "--public-key", tmp_path / "a.pub").stdout
    assert "the pack 'clinic'" in shown and "The signature holds" in shown


def test_a_private_key_in_the_configuration_is_refused_and_not_repeated(tmp_path, operator):
    private = operator.key_file.read_text().splitlines()[1]
    with pytest.raises(ConfigError, match="no public key") as refusal:
        load_config(Daemon(tmp_path, updates__keys=private).config)
    assert private not in str(refusal.value)


def test_openssl_agrees_on_the_key_and_the_signature(tmp_path, operator):
    key = tmp_path / "key.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", key], check=True)
    voxkiosk("update", "sign", "--key", key, "--pack", "clinic", "--to", "all", "--out", tmp_path / "a")
    first, second, signature = Offer.of_file(tmp_path / "a").raw.splitlines(keepends=True)
    (tmp_path / "message").write_bytes(first + second)
    command = ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", key, "-in", tmp_path / "message"]
    assert subprocess.run(command, capture_output=True).stdout == base64.b64decode(signature)


@given(st.data())
def test_any_change_to_the_file_is_refused(operator, update, data):
    content = bytearray(update.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    content[place : place + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    (changed := update.with_name("changed")).write_bytes(content)
    try:
        found = UpdateFile(changed, [operator.key.public])
    except UpdateError:
        return
    original = UpdateFile(update)  # base64 has spare bits, so a change can leave the same signature
    assert found.update == original.update and content.endswith(
        update.read_bytes()[len(original.offer.raw) :]
    )


def test_only_a_trusted_key_and_an_own_target_count(tmp_path, operator, update):
    offer, stranger = Offer.of_file(update), SigningKey.generate(tmp_path / "stranger.key").public
    assert offer.verified([stranger, operator.key.public], ["all", "group:wards"]).pack == "new"
    for keys, own, cause in [
        ([], ["group:wards"], "takes no update"),
        ([stranger], ["group:wards"], "trusted key"),
        ([operator.key.public], ["all", "device:wards"], "not for this kiosk"),
    ]:
        with pytest.raises(UpdateError, match=cause):
            offer.verified(keys, own)


@pytest.mark.parametrize(
    ("version", "files", "cause"),
    [
        *(
            (1, {name: EMPTY}, "not a path within")
            for name in (
                "models/../../x",
                "/etc/x",
                "models//x",
                "models",
                "state.json",
                "models/a\0",
                "models/.",
            )
        ),
        (1, {"models/x": EMPTY | {"size": 1 << 40}}, "larger than the limit"),
        (1, {"pack/pack.toml": EMPTY}, "its name"),
        (1, {f"models/{n}": EMPTY for n in range(MAX_OFFER_BYTES // 80)}, "over the limit"),
        (3, {"models/x": EMPTY}, "formats 1 and 2, not 3"),
    ],
)
def test_a_signature_does_not_excuse_a_malformed_update(operator, version, files, cause):
    header = json.dumps({"serial": 1, "targets": ["all"], "files": files})
    signed = f"voxkiosk update {version}\n{header}\n".encode()
    with pytest.raises(UpdateError, match=cause):
        Offer(signed + base64.b64encode(operator.key.sign(signed)) + b"\n").verified([operator.key.public])


def test_signing_refuses_what_no_kiosk_could_use(tmp_path, operator):
    def refusal(*options, to="all", out=tmp_path / "out"):
        run = voxkiosk("update", "sign", "--key", operator.key_file, "--to", to, "--out", out, *options)
        assert run.exit_code and not (tmp_path / "out").exists()
        return run.stderr

    pack = tmp_path / "pack.toml"
    for prompt, cause in [
        ("../ask.wav", "relative path"),
        (pack, "relative path"),
        ("pack.toml", "not an audio"),
    ]:
        pack.write_text(f'{YES_NO}prompt_audio = "{prompt}"')
        assert cause in refusal("--pack", pack)
    (changed_set(tmp_path / "set", {"grader.tflite": bytes}) / "grader.tflite").write_text("worn")
    assert "damaged" in refusal("--models", tmp_path / "set")
    assert "no target" in refusal("--pack", "clinic", to="ward-3") and "--pack" in refusal()
    assert "is not an update" in refusal("--pack", "clinic", out=operator.key_file)
