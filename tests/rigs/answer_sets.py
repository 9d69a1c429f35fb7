"""Labelled answers from the public corpora, as cases for the tagger's accuracy floors and its benchmark."""

import json
import tomllib
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from rigs.live import listen
from voxkiosk import audio
from voxkiosk.packs import Pack, load_pack
from voxkiosk.steps import NOMATCH
from voxkiosk.tables import read_rows
from voxkiosk_convert.answers.word_level.splits import dialogue_split, rows_in

YES_NO = {"yes": ["yes", "yes, I do"], "no": ["no", "no, I don't"]}


class Case(NamedTuple):
    answer: str | Path
    pack: Pack
    question: str
    label: str


def asked(prompt, labels, **keys):
    return Pack(name="set", question=[{"id": "q", "prompt": prompt, "labels": labels, **keys}]), "q"


def from_manifest(manifest, pack):
    pack = load_pack(pack)
    rows = read_rows(manifest, ["question", "label"])
    return [
        Case(row.file if row["file"] else row["text"], pack, row["question"], row["label"]) for row in rows
    ]


def left_out(cases):
    """Each answer against its pack without its own label."""
    packs = {}
    for answer, pack, question, label in cases:
        if label == NOMATCH:
            continue
        if (question, label) not in packs:
            steps = [step.model_dump(exclude_defaults=True) for step in pack.questions]
            del next(step for step in steps if step["id"] == question)["labels"][label]
            packs[question, label] = Pack(name=f"{question} {label}", question=steps)
        yield Case(answer, packs[question, label], question, NOMATCH)


def dialogues(data, split, kinds):
    for row in read_rows(data / "text/dialogues.csv", ["prompt"]):
        labels = json.loads(row["examples"])
        if dialogue_split(row) == split and row["kind"] in kinds and row["label"] in (NOMATCH, *labels):
            yield Case(row["text"], *asked(row["prompt"], labels), row["label"])


def circa(data, split):
    rows = rows_in(split, data / "text/circa.csv")
    return [
        Case(row["text"], *asked(row["prompt"], YES_NO), row["label"])
        for row in rows
        if row["label"] in YES_NO
    ]


def hard_cases(data):
    packs = {name: load_pack(data.parent / f"packs/{name}.toml") for name in ("intake", "lesson")}
    rows = read_rows(data / "text/hard_cases.csv", ["pack"])
    return [Case(row["text"], packs[row["pack"]], row["question"], row["label"]) for row in rows]


def learners():
    for line in tomllib.loads(Path(__file__).with_name("learner_answers.toml").read_text())["questions"]:
        (prompt,), wordings, right, wrong = (part.split("|") for part in line.split("||"))
        question = asked(prompt, {"right": wordings}, expect="right")
        yield from (Case(text, *question, "right" if text in right else NOMATCH) for text in right + wrong)


def students(data, split):
    """Real students' explanations, against the reference answer and four other right ones."""
    groups = {}
    for row in rows_in(split, data / "text/student_answers.csv"):
        groups.setdefault((row["prompt"][-1000:], row["reference"][:300]), []).append(row)
    for (prompt, reference), rows in groups.items():
        shown = [row["text"][:300] for row in rows if row["label"] == "correct"][:4]
        question = asked(prompt, {"right": [reference, *shown]}, expect="right")
        for row in rows:
            if row["text"] not in shown:
                yield Case(row["text"], *question, "right" if row["label"] == "correct" else NOMATCH)


def tagged(tagger, cases):
    return [
        (
            case,
            tagger.tag_text(*case[:3])
            if isinstance(case.answer, str)
            else tagger.tag(*audio.read(case.answer), *case[1:3]),
        )
        for case in cases
    ]


def tagged_live(engines, cases):
    """Through the endpointer, as a kiosk hears them."""
    return [(case, listen(engines, *case[1:3], *audio.read(case.answer))[0]) for case in cases]


def figures(pairs):
    """Shares, or None where a set has no such answers."""
    outcomes = {
        "right": [tag.label == case.label for case, tag in pairs],
        "listed right": [
            tag.correct is True if tag.expected == case.label else tag.label == case.label
            for case, tag in pairs
            if case.label != NOMATCH
        ],
        "false accepts": [tag.label != NOMATCH for case, tag in pairs if case.label == NOMATCH],
        "unsure": [tag.unsure for _, tag in pairs],
        "sure and wrong": [tag.label not in (case.label, NOMATCH) and not tag.unsure for case, tag in pairs],
    }
    return {name: mean(own) if own else None for name, own in outcomes.items()}
