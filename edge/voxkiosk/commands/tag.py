"""`voxkiosk tag`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from voxkiosk.commands._batch import json_option, models_option, open_models, report

if TYPE_CHECKING:
    from voxkiosk.answers.result import Tag


def _describe(tag: "Tag") -> str:
    printable = "".join(c if c.isprintable() else " " for c in tag.transcript)
    heard = f'"{printable}"' if printable else "no words"
    found = ", ".join(tag.labels or [tag.label]) + (f" = {tag.value}" if tag.value is not None else "")
    mark = {True: "right", False: "wrong", None: ""}[tag.correct]
    notes = (f"{tag.confidence:.0%}", "unsure" * tag.unsure, "ALERT" * tag.alert, tag.reason, mark)
    return f"{found} ({', '.join(filter(None, (*notes, *(tag.keywords or ()))))}) {heard}"


@click.command()
@click.option("--pack", "pack_name", required=True, metavar="PACK", help="A built-in name, or a TOML file.")
@click.option("--question", required=True, metavar="ID", help="The question that was answered.")
@click.option("--text", metavar="TEXT", help="A typed answer; - reads one a line from standard input.")
@click.option(
    "--today", type=click.DateTime(["%Y-%m-%d"]), help='The date of the answers, for "next Thursday".'
)
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="Whether 3/12 has the day or the month first."
)
@json_option
@models_option
@click.argument("files", metavar="[FILE]...", nargs=-1)
def command(
    pack_name: str,
    question: str,
    text: str | None,
    today: datetime | None,
    date_order: Literal["dmy", "mdy"] | None,
    as_json: bool,
    models: Path | None,
    files: tuple[str, ...],
) -> None:
    """Tag spoken or typed answers with one of a question's labels."""
    if bool(files) == (text is not None):
        raise click.UsageError("give either audio files or --text")
    model_set = open_models(models)
    from voxkiosk import audio
    from voxkiosk.answers.tagger import Tagger
    from voxkiosk.errors import AnswerError
    from voxkiosk.packs import load_pack

    pack, tagger, day = load_pack(pack_name), Tagger(model_set, date_order), today.date() if today else None
    tagger.labeller(pack, question)

    def typed(line: bytes) -> "Tag":
        try:
            return tagger.tag_text(line.decode("utf-8-sig"), pack, question, today=day)
        except UnicodeDecodeError as error:
            raise AnswerError("the answer is not UTF-8 text") from error

    if text is None:
        report(
            files,
            lambda file: tagger.tag(*audio.read(Path(file)), pack, question, today=day),
            _describe,
            as_json,
        )
    else:
        lines = sys.stdin.buffer if text == "-" else [text.encode(errors="surrogateescape")]
        report(lines, typed, _describe, as_json, files=False)
