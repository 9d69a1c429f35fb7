"""`voxkiosk update`"""

import click

from voxkiosk.commands.update import install, rollout, signing


@click.group(commands=[*signing.COMMANDS, *rollout.COMMANDS, install.install])
def command() -> None:
    """Sign packs, model sets, settings and keys, and bring them to kiosks."""
