"""Counts the work in an answer and in a grade, and ESTIMATES from it the time on a Raspberry Pi.

python benchmarks/work.py DATA
"""

import functools
import math
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from timing import RATE, answers, milliseconds

from voxkiosk import Grader, Tagger
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.packs import load_pack
from voxkiosk_convert.markdown import table
from voxkiosk_convert.sounds import load


class Board(NamedTuple):
    """Assumed, not measured. The rates are for one core, a second."""

    int8: float
    floats: float
    values: float
    bytes: float
    slower: float
    """Than this machine, in Python, numpy and the signal kernels."""


# 60% of the cores' peaks, which are 8 int8 and 4 float multiply-adds a cycle, and 32 and 8 with the Pi 5's
# dot product. One value a cycle, and two, for the other operators.
BOARDS = {
    "Pi 4": Board(int8=0.6 * 8 * 1.8e9, floats=0.6 * 4 * 1.8e9, values=1.8e9, bytes=4e9, slower=10),
    "Pi 5": Board(int8=0.6 * 32 * 2.4e9, floats=0.6 * 8 * 2.4e9, values=2 * 2.4e9, bytes=9e9, slower=4),
}


@functools.cache
def _plain(path):
    """Without XNNPACK, which would hide the operators."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return Interpreter(str(path), experimental_op_resolver_type=resolver)


@functools.cache
def work_of(path, shapes):
    """One run's multiply-adds, the values that its other operators write, and the bytes that it reads."""
    graph = _plain(path)
    inputs = graph.get_signature_runner().get_input_details()
    for name, shape in shapes:
        graph.resize_tensor_input(inputs[name]["index"], shape)
    graph.allocate_tensors()
    tensors = {tensor["index"]: tensor for tensor in graph.get_tensor_details()}
    work = Counter(bytes=path.stat().st_size + 4 * sum(math.prod(shape) for _, shape in shapes))
    for operator in graph._get_ops_details():
        written = math.prod(tensors[operator["outputs"][0]]["shape"].tolist())
        if operator["op_name"] in ("FULLY_CONNECTED", "BATCH_MATMUL"):
            left, right = (tensors[index] for index in operator["inputs"][:2])
            work["int8" if right["dtype"] == np.int8 else "floats"] += written * int(left["shape"][-1])
        elif operator["op_name"] not in ("RESHAPE", "EXPAND_DIMS"):
            work["values"] += written
    return work


class Watched(ModelSet):
    """Notes each run of a graph, and the time spent in them."""

    def __init__(self):
        super().__init__()
        self.runs, self.graph_ms = [], 0
        for name in self.manifest.models:
            graph = self.graph(name)
            graph.run = functools.partial(self._run, self.file(name, "tflite"), graph, graph.run)

    def _run(self, path, graph, run):
        self.runs.append((path, tuple(graph._shapes.items())))
        start = time.process_time()
        run()
        self.graph_ms += 1000 * (time.process_time() - start)


def seconds_on(board, work):
    """A core does not overlap its reading and its arithmetic well, so the two are added."""
    return sum(count / getattr(board, kind) for kind, count in work.items())


def row(name, models, job, takes):
    job(takes[-1])
    models.runs, models.graph_ms = [], 0
    rest_ms = (sum(milliseconds(job, take) for take in takes) - models.graph_ms) / len(takes)
    total = sum((work_of(*run) for run in models.runs), Counter())
    work = {kind: total[kind] / len(takes) for kind in ("int8", "floats", "values", "bytes")}
    estimates = (1000 * seconds_on(board, work) + board.slower * rest_ms for board in BOARDS.values())
    counts = (f"{count / 1e6:,.0f}" for count in work.values())
    return [name, *counts, f"{rest_ms:.1f}", *(f"{ms / 1000:.2f}" for ms in estimates)]


def main(data):
    models, pack = Watched(), load_pack("interview")
    tagger, grader = Tagger(models), Grader(models)
    rows = [
        row(name, models, lambda take: tagger.tag(take, RATE, pack, "experience"), takes[:12])
        for name, takes in answers(data).items()
        if name != "60 s"
    ]
    voice = load(data / "voice/wideband/SJ5011.flac")[: 20 * RATE]
    rows.append(row("a grade, 20 s", models, lambda take: grader.grade(take, RATE), [voice]))
    counted = ["int8, M", "float, M", "Other values, M", "Read, MB", "Outside the graphs, ms"]
    print(table(["Job", *counted, *(f"{name}, estimated s" for name in BOARDS)], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
