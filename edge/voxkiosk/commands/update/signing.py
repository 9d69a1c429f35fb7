"""The `voxkiosk update` commands that make and check update files."""

import json
import os
from pathlib import Path

import click

from voxkiosk.commands.update import rollout
from voxkiosk.terminal import plain

PASSPHRASE_VARIABLE = "VOXKIOSK_KEY_PASSPHRASE"
_FILE = click.Path(dir_okay=False, path_type=Path)


def _passphrase(new: bool = False) -> str:
    given = os.environ.get(PASSPHRASE_VARIABLE)
    return given or click.prompt("The key's passphrase", hide_input=True, confirmation_prompt=new, err=True)


@click.command()
@click.argument("key", type=_FILE)
@click.option(
    "--passphrase", is_flag=True, help=f"Encrypt it. It is asked for, or read from {PASSPHRASE_VARIABLE}."
)
def keygen(key: Path, passphrase: bool) -> None:
    """Make the operator's signing key in the file KEY, and its public half beside it."""
    from voxkiosk.updates.keys import SigningKey

    public = SigningKey.generate(key, _passphrase(new=True) if passphrase else "").public
    click.echo(
        f"Keep {key} secret. Kiosks need {key.with_suffix('.pub')}, as this in kiosk.toml:\n", err=True
    )
    click.echo(f'[updates]\nkeys = ["{public}"]')


@click.command()
@click.option("--key", type=_FILE, required=True, help="The operator's private key.")
@click.option("--pack", help="A pack's path, or a built-in name. Its prompt audio goes with it.")
@click.option("--models", type=click.Path(file_okay=False, path_type=Path), help="A model set's folder.")
@click.option(
    "--settings", type=_FILE, help="A part of a kiosk.toml. It replaces what was sent to each target before."
)
@click.option(
    "--add-key", "added", type=_FILE, multiple=True, help="A .pub file whose key may sign from now on."
)
@click.option(
    "--retire-key", "retired", type=_FILE, multiple=True, help="A .pub file whose key never may again."
)
@click.option(
    "--credential",
    "credentials",
    type=_FILE,
    multiple=True,
    help="A file named mqtt-password or staff-passphrase, to replace the kiosk's. It needs --site-key.",
)
@click.option(
    "--site-key", "site_keys", type=_FILE, multiple=True, help="Encrypts each --credential for that site."
)
@click.option(
    "--to",
    "targets",
    multiple=True,
    required=True,
    metavar="TARGET",
    help=f"Who may take it: {rollout.TARGETS}",
)
@click.option("--standby", is_flag=True, help="Kiosks store the pack, but do not switch to it.")
@click.option("--serial", type=int, help="Its rank among updates.  [default: the time, in ms since 1970]")
@click.option("--out", type=_FILE, required=True, help="The file to write, such as clinic.update.")
def sign(
    key: Path,
    pack: str | None,
    models: Path | None,
    settings: Path | None,
    added: tuple[Path, ...],
    retired: tuple[Path, ...],
    credentials: tuple[Path, ...],
    site_keys: tuple[Path, ...],
    targets: tuple[str, ...],
    standby: bool,
    serial: int | None,
    out: Path,
) -> None:
    """Sign a pack, a model set, settings, keys or credentials into one file."""
    from voxkiosk.config import read_secret
    from voxkiosk.staff.passphrase import CREDENTIAL, Passphrase
    from voxkiosk.updates import signing
    from voxkiosk.updates.credentials import sealed_files
    from voxkiosk.updates.keys import SigningKey, read_public_key

    if standby and not pack:
        raise click.UsageError("--standby needs --pack")
    if not (pack or models or settings or added or retired or credentials):
        raise click.UsageError("give --pack, --models, --settings, --add-key, --retire-key or --credential")
    if bool(credentials) != bool(site_keys):
        raise click.UsageError("--credential and --site-key go together")
    for file in credentials:
        if file.name == CREDENTIAL:
            Passphrase.parse(read_secret(file))
    signer = SigningKey(key, _passphrase)
    keys = {"add": list(map(read_public_key, added)), "retire": list(map(read_public_key, retired))}
    offer = signing.sign(
        out,
        signer,
        targets,
        pack=pack,
        models=models,
        standby=standby,
        serial=serial,
        settings=settings,
        keys={"signer": signer.public, **keys} if added or retired else None,
        credentials=sealed_files(credentials, site_keys, targets),
    )
    click.echo(rollout.title(offer.id, offer.unverified(), targets))


@click.command()
@click.argument("file", type=_FILE)
@click.option("--public-key", type=_FILE, help="Also check the signature against this .pub file.")
def show(file: Path, public_key: Path | None) -> None:
    """Check an update file, and list what it holds."""
    from voxkiosk.updates.format import UpdateFile
    from voxkiosk.updates.keys import read_public_key

    found = UpdateFile(file, [read_public_key(public_key)] if public_key else None)
    click.echo(rollout.title(found.offer.id, found.update, found.update.targets))
    for name, value in (found.update.settings or {}).items():
        click.echo(plain(f"  {name} = {json.dumps(value, ensure_ascii=False)}"))
    for name, entry in found.update.files.items():
        click.echo(f"{entry.size:>13,}  {name}")
    click.echo(
        "The signature holds." if public_key else "The files are whole. The signature was not checked."
    )


COMMANDS = [keygen, sign, show]
