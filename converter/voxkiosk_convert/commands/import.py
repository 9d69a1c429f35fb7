"""`voxkiosk-convert import`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._batch import models_option
from voxkiosk.commands.features import frames_option, hears_option

if TYPE_CHECKING:
    from voxkiosk_convert.importing.roles import Job

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("model", type=_FILE)
@click.option("--role", type=click.Choice(["grader", "tagger"]), required=True)
@click.option(
    "--features", required=True, metavar="KIND", help="What it reads: see `voxkiosk features --help`."
)
@click.option("--manifest", type=_FILE, required=True, help="Labelled recordings that it was not trained on.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The model set to write."
)
@click.option(
    "--outputs",
    default="",
    metavar="A,B,...",
    help="Its scales or labels, in its own order. For a grader the default is grade.",
)
@click.option("--pack", "pack_name", metavar="PACK", help="A tagger's pack.")
@click.option("--question", metavar="ID", help="A tagger's question.")
@frames_option
@hears_option
@click.option(
    "--quantization",
    type=click.Choice(["dynamic-int8", "full-int8", "float16", "float32"]),
    help="Try this one only. Otherwise the smallest of the first three within the tolerance is taken.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 100),
    default=2,
    show_default=True,
    metavar="PERCENT",
    help="How far any recording's result may move, as a share of its range.",
)
@click.option("--licence", default="not stated", help="For the manifest.")
@models_option
def command(
    model: Path,
    role: str,
    features: str,
    manifest: Path,
    out: Path,
    outputs: str,
    pack_name: str | None,
    question: str | None,
    frames: int | None,
    hears: str | None,
    quantization: str | None,
    tolerance: float,
    licence: str,
    models: Path | None,
) -> None:
    """Quantize and check a model that was trained elsewhere, and put it in a model set.

    MODEL is a .keras, .pt2, .onnx or float .tflite file. The manifest is as for train-grader or
    train-tagger. docs/reference/importing.md gives the tensor contract.
    """
    if role == "tagger" and (hears or not (pack_name and question)):
        raise click.UsageError("A tagger needs --pack and --question, and takes no --hears.")
    if role == "grader" and (pack_name or question):
        raise click.UsageError("A grader takes no --pack or --question.")

    from voxkiosk.inference.manifest import FILE_NAME
    from voxkiosk.inference.modelset import ModelSet
    from voxkiosk.packs import load_pack
    from voxkiosk_convert.importing.importer import Importer
    from voxkiosk_convert.importing.roles import GraderJob, TaggerJob
    from voxkiosk_convert.install import start_set

    columns = [name.strip() for name in outputs.split(",") if name.strip()]
    job: Job
    if pack_name and question:
        job = TaggerJob(manifest, columns, load_pack(pack_name), question)
    else:
        job = GraderJob(manifest, columns, hears)
    # A set that is there already is added to, so its own encoder must be the one that is read.
    importer = Importer(model, job, features, frames, ModelSet(out if (out / FILE_NAME).exists() else models))
    only = quantization and quantization.replace("-", " ")
    importer.quantize(only)
    click.echo(importer.report())
    form = importer.choice(only, tolerance / 100)
    start_set(out, models)
    importer.install(form, out, licence)
    click.echo(f"\nInstalled as {form.name}. Use it with --models {out}\n")
    click.echo(job.compare(ModelSet(out), ModelSet())[0])
