import shutil
import weakref

import numpy as np
import pytest

from voxkiosk import Tagger
from voxkiosk.daemon import engines
from voxkiosk.errors import ModelError
from voxkiosk.inference import low_memory, modelset, runtime
from voxkiosk.packs import load_pack
from voxkiosk.tasks.base import Context

LONG = "well I thought about it for quite a long time, and I talked to my family, and I want a part time job"


@pytest.fixture(autouse=True)
def usual_allocator(monkeypatch):
    """The daemon's setting would slow the other tests."""
    monkeypatch.setattr(low_memory, "map_large_blocks", lambda: None)


def test_only_the_steps_own_graphs_are_loaded_and_before_they_are_needed(monkeypatch):
    alive, real = weakref.WeakSet(), runtime.Interpreter
    opened = []

    def counted(**options):
        alive.add(interpreter := real(**options))
        opened.append(options)
        return interpreter

    monkeypatch.setattr(runtime, "Interpreter", counted)
    monkeypatch.setattr(engines, "REST_AFTER_S", 0)
    pack = load_pack("clinic")
    models, answer, vowel = engines.Models(None, pack), pack.question("duration"), pack.question("vowel")
    assert not alive
    loaded, results = [], []
    for step in (answer, vowel, None, answer):
        for _ in range(3):
            models.rest(step)
        loaded.append(len(alive))
        opened.clear()
        results.append(step and step.analyse(engines.sample_take(step), Context(models, pack)))
        assert step is vowel or not opened
    assert loaded[0] == loaded[3] > loaded[1] > loaded[2] == 0
    assert results[0] == results[3] and results[0].label == "weeks"


def test_a_file_that_decays_while_its_graph_is_unloaded_is_refused(models, tmp_path, monkeypatch):
    for name in ("manifest.json", "rescorer.tflite"):
        shutil.copy(models.folder / name, tmp_path)
    monkeypatch.setattr(modelset, "shipped_folder", lambda: tmp_path)
    graph = (low_memory_set := low_memory.LowMemoryModelSet(None)).graph("rescorer")
    low_memory_set.begin(None)
    with open(tmp_path / "rescorer.tflite", "r+b") as file:
        file.seek(5000)
        file.write(b"decayed")
    with pytest.raises(ModelError, match=r"rescorer\.tflite is damaged"):
        graph.load()


def test_reloaded_graphs_give_the_same_tags_even_once_their_files_are_gone(
    tagger, models, say, tmp_path, monkeypatch
):
    folder = shutil.copytree(models.folder, tmp_path / "set")
    monkeypatch.setattr(modelset, "shipped_folder", lambda: folder)
    low_memory_set = low_memory.LowMemoryModelSet(None)
    low_memory_tagger, takes = (
        Tagger(low_memory_set),
        [np.tile(say(LONG), 3), say("full time"), np.tile(say(LONG), 2)],
    )
    low_memory_tagger.prepare("interview")
    low_memory_set.graph("lexicon")
    shutil.rmtree(folder)
    for take in takes:
        assert low_memory_tagger.tag(take, 16000, "interview", "hours") == tagger.tag(
            take, 16000, "interview", "hours"
        )
    assert low_memory_set.graph("decoder").most_values
    low_memory_set.get_ready()
    assert not low_memory_set.graph("decoder").most_values and not low_memory_set.graph("encoder").most_values
