"""`voxkiosk-convert build`."""

from pathlib import Path

import click

PARTS = ("encoder", "decoder", "lexicon", "phones", "rescoring", "words", "grader", "reading", "course")
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=_FOLDER, required=True, help="The model set to write.")
@click.option(
    "--cache", type=_FOLDER, default="build/cache", show_default=True, help="Keeps slow steps' results."
)
@click.option(
    "--only", type=click.Choice(PARTS), multiple=True, help="Rebuild this part, and take the rest as shipped."
)
def command(data: Path, out: Path, cache: Path, only: tuple[str, ...]) -> None:
    """Build the shipped models from the hub models and the public corpora in DATA."""
    from voxkiosk_convert import recipe
    from voxkiosk_convert.install import start_set

    start_set(out)
    for part in PARTS:
        if part in (only or PARTS):
            click.echo(f"Building the {part}", err=True)
            getattr(recipe, part)(data, out, cache)
