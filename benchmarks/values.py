"""Accuracy and speed of typed values, and of labels that differ by an amount.

python benchmarks/values.py DATA
"""

import csv
import json
import sys
import zlib
from collections import Counter, defaultdict
from datetime import date
from pathlib import Path

from timing import milliseconds

from voxkiosk.answers.values import AmountLabels, parse_value

TYPES = ("number", "duration", "date", "time")


def rows_of(path):
    """Each row, and whether it is in the third that the rules were not written from."""
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield (
                row,
                "held out" if zlib.crc32((row["prompt"] + row["text"]).encode()) % 3 == 0 else "development",
            )


def parsed(row):
    when = None if row["type"] != "date" else "past" if row["source"] == "evi" else "future"
    today = date.fromisoformat(row["today"])
    return parse_value(row["text"], row["type"], prompt=row["prompt"], today=today, when=when)


def report(counts):
    for key, count in sorted(counts.items()):
        rows = count.pop("rows")
        shares = ", ".join(f"{name} {number / rows:.1%}" for name, number in count.items())
        print(f"{', '.join(key)}: {rows} rows, {shares}")


def values(data):
    rows, counts = list(rows_of(data / "text/values.csv")), defaultdict(Counter)
    for row, part in rows:
        value = parsed(row)
        right = bool(value) and str(value.value) == row["value"]
        sure = bool(value) and not value.unsure
        outcome = {
            "rows": 1,
            "right": right,
            "unsure": bool(value) and not sure,
            "sure and wrong": sure and not right,
        }
        counts[part, "birth date" if row["source"] == "evi" else row["type"]].update(
            {k: int(v) for k, v in outcome.items()}
        )
    report(counts)
    print(f"an answer: {milliseconds(lambda: [parsed(row) for row, _ in rows]) / len(rows):.2f} ms")


def labels(data):
    counts = defaultdict(Counter)
    for row, part in rows_of(data / "text/dialogues.csv"):
        if row["kind"] not in ("choice", "unlisted"):
            continue
        question = AmountLabels(row["prompt"], json.loads(row["examples"]))
        if question.decides:
            verdict = question.judge(row["text"]).verdict
            sure = bool(verdict and verdict.sure)
            right = sure and (*verdict.labels, "nomatch")[0] == row["label"]
            counts[part, "labels"].update(
                {"rows": 1, "decided": int(sure), "sure and wrong": int(sure and not right)}
            )
    report(counts)


def long_texts():
    for length in (2_000, 20_000):
        texts = [(words * length)[:length] for words in ("it began two weeks ago, ", "1 ", "may 1st ", "no ")]
        slowest = max(milliseconds(parse_value, text, type, runs=3) for text in texts for type in TYPES)
        print(f"{length:,} characters: at most {slowest:.0f} ms")


if __name__ == "__main__":
    values(Path(sys.argv[1]))
    labels(Path(sys.argv[1]))
    long_texts()
