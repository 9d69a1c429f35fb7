import pickle

import numpy as np
import pytest
import soundfile
import torch

from voxkiosk.inference.modelset import ModelSet
from voxkiosk_convert.answers import speech_corpus
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.install import Candidate, install


class Scaled(torch.nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, values):
        return {"scaled": values * self.factor}


def test_a_result_is_made_once(tmp_path):
    results = iter(["first", "second"])
    assert [cached(tmp_path / "new", "step", lambda: next(results)) for _ in range(2)] == ["first", "first"]


def test_a_result_that_was_written_in_part_is_made_again(tmp_path):
    with pytest.raises((AttributeError, pickle.PicklingError)):
        cached(tmp_path, "step", lambda: [bytes(1 << 20), lambda: "cannot be written"])
    assert cached(tmp_path, "step", lambda: "whole") == "whole"
    assert [path.name for path in tmp_path.iterdir()] == ["step.pickle"]


def test_a_result_is_made_again_when_a_model_that_made_it_changes(tmp_path):
    inputs, found = {"values": np.ones(4, np.float32)}, []
    for number, factor in enumerate([2.0, 3.0, 2.0]):
        install(Candidate("scaled", Scaled(factor), inputs, [inputs], "a test", "none"), tmp_path / "set")
        name = versions(ModelSet(tmp_path / "set"), "encoder", "scaled")
        found.append(cached(tmp_path / "cache", name, lambda number=number: number))
    assert found == [0, 1, 0]


def test_a_synthetic_corpus_goes_on_from_the_clips_that_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(speech_corpus, "VOICES", ["espeak:en-us"])
    sentences = ["The cat sat on a small red mat."]
    speech_corpus.write_corpus(sentences, tmp_path, 1)
    written = (tmp_path / "0.flac").stat().st_mtime_ns
    speech_corpus.write_corpus(sentences, tmp_path, 2)
    assert (tmp_path / "0.flac").stat().st_mtime_ns == written
    assert soundfile.info(tmp_path / "1.flac").duration > 0.2
