"""The tagger's accuracy from example phrases alone, on listed answers and on others.

PYTHONPATH=tests python benchmarks/tag_accuracy.py DATA [SET]...    the packs are read from DATA/../packs
"""

import argparse
from pathlib import Path

import tag_sets
from rigs import answer_sets as sets
from rigs.live import Engines

from voxkiosk import Tagger


def cases_by_name(data, split):
    def recorded(name):
        return sets.from_manifest(data / f"answers/{name}/manifest.csv", data.parent / f"packs/{name}.toml")

    def made(maker, pack):
        manifest = tag_sets.made(maker, data, Path("build/tag-sets"))
        return sets.from_manifest(manifest, data.parent / f"packs/{pack}.toml")

    return {
        "yesno": lambda: recorded("yesno"),
        "digits": lambda: recorded("digits"),
        "digits-unlisted": lambda: sets.left_out(recorded("digits")),
        "barista": lambda: recorded("barista"),
        "barista-noisy": lambda: made(tag_sets.noisy_barista, "barista"),
        "barista-unlisted": lambda: sets.left_out(recorded("barista")),
        "overheard": lambda: made(tag_sets.overheard, "interview"),
        "dialogues": lambda: sets.dialogues(data, split, ("yes", "no", "choice")),
        "dialogues-unlisted": lambda: sets.dialogues(data, split, ("unlisted",)),
        "circa": lambda: sets.circa(data, split),
        "students": lambda: sets.students(data, split),
        "learners": sets.learners,
        "hard-cases": lambda: sets.hard_cases(data),
        "interview-text": lambda: sets.from_manifest(
            data / "text/interview.csv", data.parent / "packs/interview.toml"
        ),
        "interview-spoken": lambda: made(tag_sets.spoken_interview, "interview"),
        "interview-long": lambda: made(tag_sets.long_interview, "interview"),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--split", default="test", help="calibration, while anything is being tuned")
    parser.add_argument("--every", type=int, default=1, help="take each n-th answer")
    parser.add_argument("--errors", type=int, default=0, help="show this many of each set's errors")
    parser.add_argument("--live", action="store_true", help="hear spoken sets in stretches, as a kiosk does")
    options = parser.parse_intermixed_args()
    tagger, by_name = Tagger(options.models), cases_by_name(options.data, options.split)
    for number, name in enumerate(options.sets or by_name):
        cases = list(by_name[name]())[:: options.every]
        pairs = (
            sets.tagged_live(Engines(tagger.models), cases) if options.live else sets.tagged(tagger, cases)
        )
        figures = sets.figures(pairs)
        if not number:
            print("| set | answers |", " | ".join(figures), "|\n" + "|---" * (len(figures) + 2) + "|")
        cells = ("" if share is None else f"{share:.3f}" for share in figures.values())
        print(f"| {name} | {len(pairs)} |", " | ".join(cells), "|", flush=True)
        for case, tag in [pair for pair in pairs if pair[0].label != pair[1].label][: options.errors]:
            prompt = case.pack.question(case.question).prompt
            print(f"    {prompt[-45:]} {tag.transcript!r}: {tag.label} {tag.confidence}, not {case.label}")


if __name__ == "__main__":
    main()
