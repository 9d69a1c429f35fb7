"""`voxkiosk settings`"""

from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option
from voxkiosk.terminal import plain


@click.command()
@config_option
@click.option("--open", "list_open", is_flag=True, help="List the keys that a signed update may change.")
def command(config_file: Path, list_open: bool) -> None:
    """Show the settings in force, and which of them an operator has sent."""
    import json

    from voxkiosk.config import load_config
    from voxkiosk.config.digest import digest, hashes
    from voxkiosk.config.fields import values_of
    from voxkiosk.config.kiosk import OPEN_SETTINGS
    from voxkiosk.updates.installed import InstalledUpdates

    if list_open:
        click.echo("\n".join(sorted(OPEN_SETTINGS)))
        return
    config = load_config(config_file)
    if damage := InstalledUpdates(config.state_dir).damage:
        raise click.ClickException(f"{damage}; run this with sudo")
    values = dict(values_of(config))
    for key in sorted(values.keys() | config.origins.keys()):
        if not any(other.startswith(f"{key}.") for other in values):
            value = (
                json.dumps(values[key], ensure_ascii=False, default=str) if key in values else "its default"
            )
            origin = f"  # sent to {config.origins[key]}" if key in config.origins else ""
            click.echo(plain(f"{key} = {value}{origin}"))
    for note in (*(f"The {name} in use was sent." for name in config.sent_credentials), *config.faults):
        click.echo(plain(f"# {note}"))
    click.echo(f"# Digest: {digest(hashes(config))}")
