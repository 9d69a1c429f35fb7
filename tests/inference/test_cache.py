import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from voxkiosk import audio
from voxkiosk.answers.tagger import Tagger
from voxkiosk.daemon.engines import CLIPS
from voxkiosk.errors import ModelError
from voxkiosk.inference import cache, modelset
from voxkiosk.inference.cache import DiskCache, checksum, user_cache
from voxkiosk.inference.manifest import Reference
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.packs import load_pack

BYTES = np.random.default_rng(0).bytes(300_001)
PACK = """name = "p"
[[question]]
id = "q"
prompt = "{}"
labels = {{ a = ["{}"], b = ["{}"] }}
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def own_set(models, tmp_path):
    """A user's set that holds a copy of the smallest model."""
    shutil.copy(models.folder / "rescorer.tflite", tmp_path)
    manifest = models.manifest.model_dump(mode="json", exclude={"stock"})
    manifest["models"] = {"rescorer": manifest["models"]["rescorer"]}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return tmp_path


def never(*_):
    raise AssertionError("this should have come from the cache")


@given(st.sets(st.integers(0, 8 * len(BYTES) - 1), min_size=1, max_size=3), st.integers(0, 9000))
def test_the_checksum_shows_flipped_bits_moved_bytes_and_a_lost_end(bits, lost):
    flipped = bytearray(BYTES)
    for bit in bits:
        flipped[bit // 8] ^= 1 << bit % 8
    swapped = BYTES[4096:8192] + BYTES[:4096] + BYTES[8192:]
    versions = (BYTES, flipped, swapped, BYTES[: -lost - 1], BYTES + bytes(lost + 1))
    assert len({checksum(io.BytesIO(version)) for version in versions}) == len(versions)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:40] + b"?" + b[41:]])
def test_a_damaged_entry_is_made_again(folder, damage):
    DiskCache(folder).value("key", lambda: BYTES)
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert DiskCache(folder).value("key", lambda: b"new") == b"new"
    assert DiskCache(folder).value("key", never) == b"new"


def test_an_entry_under_another_keys_name_is_not_believed(folder):
    DiskCache(folder).value("one", lambda: b"1")
    DiskCache(folder).value("two", lambda: b"2")
    shutil.copy(*folder.iterdir())
    assert [DiskCache(folder).value(k, lambda v=v: v) for k, v in (("one", b"1"), ("two", b"2"))] == [
        b"1",
        b"2",
    ]


def test_a_folder_that_cannot_be_made_costs_only_time(folder):
    folder.write_text("a file")
    assert DiskCache(folder / "within").arrays("key", lambda: [np.arange(3)])[0].tolist() == [0, 1, 2]


def test_an_empty_setting_turns_the_cache_off(monkeypatch):
    monkeypatch.setenv("VOXKIOSK_CACHE", "")
    assert [user_cache().value("key", lambda v=v: v) for v in (b"1", b"2")] == [b"1", b"2"]


def test_other_code_another_runtime_or_another_processor_shares_nothing(folder, tmp_path, monkeypatch):
    (code := tmp_path / "package/inference/cache.py").parent.mkdir(parents=True)
    monkeypatch.setattr(cache, "__file__", str(code))
    changes = (
        lambda: code.write_text("one"),
        lambda: code.write_text("another"),
        lambda: monkeypatch.setattr(cache.runtime, "Interpreter", DiskCache),
        lambda: monkeypatch.setattr(np, "__version__", "0"),
        lambda: monkeypatch.setattr(cache, "_processor", lambda: ["CPU part : 0xd0b"]),
    )
    for number, change in enumerate(changes):
        change()
        assert DiskCache(folder).value("key", lambda number=number: bytes(number)) == bytes(number)


def test_it_stays_within_its_size_and_removes_only_its_own_files(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3 * len(BYTES))
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    for key in range(5):
        DiskCache(folder).value(key, lambda: BYTES)
    assert len(list(folder.iterdir())) == 3 and (folder / "notes.txt").exists()


def test_a_model_that_passed_is_not_hashed_or_tried_again(own_set, folder, monkeypatch):
    ModelSet(own_set, DiskCache(folder)).graph("rescorer")
    monkeypatch.setattr(modelset, "check_file", never)
    monkeypatch.setattr(Reference, "matches", never)
    ModelSet(own_set, DiskCache(folder)).graph("rescorer")


def test_a_model_that_decays_with_no_change_of_time_stamp_is_refused_each_time(own_set, folder, monkeypatch):
    monkeypatch.setattr(cache, "_state", lambda status: ())
    ModelSet(own_set, DiskCache(folder)).graph("rescorer")
    content = bytearray((path := own_set / "rescorer.tflite").read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    for _ in range(2):
        with pytest.raises(ModelError, match="is damaged"):
            ModelSet(own_set, DiskCache(folder)).graph("rescorer")


def test_a_changed_reference_is_tried(own_set, folder):
    ModelSet(own_set, DiskCache(folder)).graph("rescorer")
    manifest = json.loads((own_set / "manifest.json").read_text())
    for values in manifest["models"]["rescorer"]["reference"]["outputs"].values():
        values[0] += 100
    (own_set / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="its reference output"):
        ModelSet(own_set, DiskCache(folder)).graph("rescorer")


def test_a_pack_that_is_edited_is_tagged_as_without_a_cache_and_no_answer_is_kept(models, folder, tmp_path):
    plain, answer = Tagger(models), "about seven zebras"
    for words in (("Pets?", "cats", "dogs"), ("Pets?", "one", "seven"), ("How many?", "one", "seven")):
        (tmp_path / "pack.toml").write_text(PACK.format(*words))
        pack = load_pack(tmp_path / "pack.toml")
        for text in (answer, "nine hamsters"):
            before = set(folder.glob("*"))
            tagged = Tagger(ModelSet(None, DiskCache(folder))).tag_text(text, pack, "q")
            assert tagged == plain.tag_text(text, pack, "q")
        if words[1] == "cats":
            assert set(folder.iterdir()) == before, "a second answer adds nothing"
    assert not any(b"about seven" in entry.read_bytes() for entry in folder.iterdir())


def test_a_later_run_of_the_command_prints_the_same_and_imports_little(folder, tmp_path):
    soundfile.write(clip := tmp_path / "answer.wav", *audio.read_clip(CLIPS / "duration.flac"))
    command = [sys.executable, "-X", "importtime", "-c", "from voxkiosk.cli import main; main()"]
    command += ["tag", "--json", "--pack", "interview", "--question", "experience", clip]
    environment = os.environ | {"VOXKIOSK_CACHE": str(folder)}
    first, later = (
        subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert json.loads(first.stdout)["transcript"] and later.stdout == first.stdout
    imported = {line.rpartition("|")[2].strip() for line in later.stderr.splitlines()}
    assert "voxkiosk.answers.tagger" in imported
    assert not imported & {"av", "numpy.ma", "voxkiosk.answers.values", "voxkiosk.measures"}
