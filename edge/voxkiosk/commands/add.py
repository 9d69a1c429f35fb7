"""`voxkiosk add`"""

from datetime import date, datetime, time
from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option
from voxkiosk.commands._takes import Takes, takes_options

PACK = "files"
_MIDDAY = time(12)  # the same date in nearly every time zone


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--person", metavar="ID", required=True, help="The id that the person scans or types.")
@click.option(
    "--date",
    "day",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="When it was recorded. By default, the time that the recorder wrote in the files.",
)
@click.option("--microphone", metavar="NAME", help="Visits with different names are not compared.")
@takes_options
@config_option
def command(
    files: tuple[str, ...],
    person: str,
    day: datetime | None,
    microphone: str | None,
    vowel: tuple[str, ...],
    speech: tuple[str, ...],
    rainbow: bool,
    age: float | None,
    models: Path | None,
    config_file: Path,
) -> None:
    """Grade a person's recordings from one day, and add them to their history as one visit.

    The result is stored and published like a kiosk's own. The audio is not kept.
    A recording that the person's history holds already is not added again.
    """
    if not (takes := Takes.of(files, vowel, speech)):
        raise click.UsageError("give at least one FILE, --vowel or --speech")
    if not (person := click.format_filename(person).strip()):
        raise click.UsageError("--person is empty")
    from voxkiosk import __version__
    from voxkiosk.config import load_config
    from voxkiosk.presentation import headline
    from voxkiosk.storage.entries import AlreadyStoredError, add_visit
    from voxkiosk.updates.active import ActiveContent
    from voxkiosk.updates.installed import InstalledUpdates
    from voxkiosk.voice.grader import Grader

    config, analyses = load_config(config_file), takes.read(rainbow)
    recorded = _recorded(day, [take.created for take in analyses])
    grader = Grader(
        models or ActiveContent.configured(config).updated(InstalledUpdates(config.state_dir)).models
    )
    result = grader.assess(analyses, age)
    if result.status == "rejected":
        name = click.format_filename(takes.files[result.take])
        raise click.ClickException(f"{name} was refused, so nothing was added. {result.message}")
    versions = {"voxkiosk": __version__, **grader.models.versions}
    own = _recordings(result)
    try:
        record, _ = add_visit(
            config,
            person,
            [result],
            time=recorded,
            pack=PACK,
            versions=versions,
            repeats=lambda earlier: not own.isdisjoint(_recordings(earlier.result)),
            microphone=f"files: {microphone or 'not named'}",
        )
    except AlreadyStoredError as error:
        visit, its_day = error.earlier.visit, error.earlier.time.astimezone().date()
        if (_recordings(error.earlier.result), its_day) != (own, recorded.date()):
            raise click.ClickException(
                f"visit {visit} of {its_day} holds one of these recordings, so nothing was added. "
                f"To replace it, first run `voxkiosk erase --visit {visit}`."
            ) from error
        click.echo(f"These recordings were added before, as visit {visit} of {its_day}. Nothing has changed.")
    else:
        click.echo(f"Added visit {record.visit} of {recorded:%Y-%m-%d}. {headline(result)}.")


def _recordings(result: object) -> set[tuple[float | None, ...]]:
    """No audio is kept, so each recording is known by its measures. No model or file name changes those."""
    from voxkiosk.voice.result import Assessment

    if not isinstance(result, Assessment):
        return set()
    takes = [(take.quality, take.vowel, take.speech) for take in result.takes if take.quality]
    return {
        (quality.level_dbfs, quality.peak_dbfs, quality.snr_db, *(p.cpps_db if p else None for p in parts))
        for quality, *parts in takes or [(result.quality, result.measures.vowel, result.measures.speech)]
    }


def _recorded(day: datetime | None, created: list[datetime | None]) -> datetime:
    """A file's modification time is no guide, since sending or copying it changes that."""
    known = sorted(filter(None, created))
    if day:
        moment = next((own for own in known if own.date() == day.date()), datetime.combine(day, _MIDDAY))
    elif len(known) < len(created):
        raise click.UsageError("a file does not say when it was recorded: give --date")
    elif (moment := known[0]).date() != known[-1].date():
        raise click.UsageError("the files are from different days: add each day's apart, or give --date")
    if not date(1900, 1, 1) <= moment.date() <= date.today():
        raise click.UsageError(f"{moment.date()} is in the future, or too long ago")
    return min(moment.astimezone(), datetime.now().astimezone())
