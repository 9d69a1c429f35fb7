"""`voxkiosk fleet enrol` and `voxkiosk fleet retire`"""

import sys
from pathlib import Path

import click

from voxkiosk.commands._kiosk import wait_option
from voxkiosk.errors import ConfigError, VoxkioskError
from voxkiosk.terminal import plain

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
RELOAD_WITHIN_S = 600
FIRST_UNPRIVILEGED_PORT = 1024

folder_option = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="enrolment",
    show_default=True,
    help="Holds every configuration and credential.",
)


def _next_step(folder: Path, broker_dir: str, action: str = "reload") -> str:
    if (folder / "broker").resolve() == Path(broker_dir).resolve():
        return f"Start or {action} the broker."
    return f"Copy {folder}/broker/ to {broker_dir} on the broker, and {action} it."


@click.command()
@click.argument("table", metavar="DEVICES.CSV", type=_FILE)
@folder_option
@click.option(
    "--broker",
    metavar="ADDRESS",
    help="As the kiosks reach it: HOST[:PORT], or wss://HOST/mqtt for port 443.",
)
@click.option("--proxy", metavar="URL", help="The kiosks' HTTP proxy, as http://[USER@]HOST:PORT, or none.")
@click.option(
    "--make-certificates",
    is_flag=True,
    help="Make an authority and the broker's certificate, and renew that when due.",
)
@click.option(
    "--broker-alias",
    "aliases",
    metavar="HOST",
    multiple=True,
    help="A further name or address for that certificate.",
)
@click.option("--ca-file", type=_FILE, help="The authority that signed the broker's certificate.")
@click.option("--template", type=_FILE, help="A kiosk.toml with what the kiosks share.")
@click.option(
    "--update-key", "keys", type=_FILE, multiple=True, help="A .pub file whose key may sign updates."
)
@click.option("--apt-source", type=_FILE, help="For software upgrades: what `repository.sh source` prints.")
@click.option("--broker-dir", help="Where the broker's files will be.  [default: /etc/mosquitto/voxkiosk]")
@click.option(
    "--again",
    metavar="DEVICE",
    multiple=True,
    help="Give it a new password, even if it is retired. @broker and @authority get new certificates.",
)
def enrol(
    table: Path,
    folder: Path,
    broker: str | None,
    proxy: str | None,
    make_certificates: bool,
    aliases: tuple[str, ...],
    ca_file: Path | None,
    template: Path | None,
    keys: tuple[Path, ...],
    apt_source: Path | None,
    broker_dir: str | None,
    again: tuple[str, ...],
) -> None:
    """Write each device's configuration and credentials, and the broker's.

    The CSV has the columns device and site. It may have groups, pack, proxy, software, microphone, screen,
    and settings such as screen.rotate. Run it again to add or change devices: passwords and keys stay as
    they are, and so do the options of the last run.
    """
    from voxkiosk.fleet.enrolment.accounts import opened
    from voxkiosk.fleet.enrolment.device_list import ignored_columns, named_proxy, read_device_list
    from voxkiosk.fleet.settings import broker_table
    from voxkiosk.updates.keys import read_public_key

    if make_certificates and ca_file:
        raise ConfigError("give --make-certificates or --ca-file, but not both")
    listed = read_device_list(table)
    with opened(folder) as enrolment:
        register = enrolment.register
        if template:
            enrolment.use_template(template)
        if ca_file:
            enrolment.use_authority(ca_file)
        if apt_source:
            enrolment.use_apt_source(apt_source)
        register.broker = broker_table(broker) if broker else register.broker
        register.proxy = named_proxy(proxy) if proxy else register.proxy
        register.own_authority |= make_certificates
        if aliases and not register.own_authority:
            raise ConfigError("--broker-alias needs --make-certificates")
        register.broker_aliases = list(aliases) or register.broker_aliases
        register.broker_dir = broker_dir or register.broker_dir
        register.update_keys = [read_public_key(key) for key in keys] or register.update_keys
        done = enrolment.enrol(listed, again)
    click.echo(f"Devices: {len(done.new)} new, {len(done.changed)} changed, {len(done.unchanged)} unchanged.")
    notes = {
        "Changed, so send them the change or enrol them again": done.changed,
        "Moved to another site, so people get other pseudonyms there": done.moved,
        "Retired, and passed over without --again": done.retired,
        "Not in this list, and still enrolled": sorted(set(register.sites) - {e.device for e in listed}),
        "Columns that were ignored": ignored_columns(listed),
    }
    for note, names in notes.items():
        if names:
            more = f" and {len(names) - 10} more" if len(names) > 10 else ""
            click.echo(f"{note}: {plain(', '.join(names[:10]))}{more}")
    if done.certificate_expiry:
        click.echo(f"The broker has a new certificate, until {done.certificate_expiry:%Y-%m-%d}.")
    if done.broker_port and done.broker_port < FIRST_UNPRIVILEGED_PORT:
        click.echo(f"To listen on port {done.broker_port}, Mosquitto needs deploy/mosquitto-port-443.conf.")
    action = "restart" if done.certificate_expiry or done.broker_port else "reload"
    click.echo(_next_step(folder, register.broker_dir, action))
    click.echo(
        f"Then copy {folder}/cards/DEVICE.enrol to the boot partition of each new card, or to a stick."
    )


@click.command()
@click.argument("names", metavar="DEVICE...", nargs=-1, required=True)
@folder_option
@wait_option(
    help=f"For the reload to disconnect it.  [default: {RELOAD_WITHIN_S} at a terminal, 0 in a script]"
)
def retire(names: tuple[str, ...], folder: Path, wait: float | None) -> None:
    """Take away a device's password, and clear what the broker retains of it. Its results stay."""
    from voxkiosk.fleet.enrolment.accounts import opened
    from voxkiosk.fleet.enrolment.retirement import await_silence, clear_retained
    from voxkiosk.fleet.roster import known_devices
    from voxkiosk.fleet.settings import load_fleet

    if not folder.is_dir():
        raise ConfigError(f"there is no folder {folder}: give the --folder that `fleet enrol` wrote")
    with opened(folder) as enrolment:
        enrolment.retire(names)
    click.echo(f"Retired {', '.join(names)}. {_next_step(folder, enrolment.register.broker_dir)}")
    wait_s = RELOAD_WITHIN_S * sys.stdin.isatty() if wait is None else wait
    try:
        fleet = load_fleet(folder / "accounts/operator/fleet.toml")
        devices = [device for device in known_devices(fleet) if device.name in names]
        for device in devices:
            if device.health and device.health.backlog:
                click.echo(f"{device.name} last had {device.health.backlog} results that it had not sent.")
        if (connected := [device.name for device in devices if device.state == "online"]) and wait_s:
            click.echo(f"Waiting up to {wait_s:g} s for that reload to disconnect {', '.join(connected)}.")
            connected = await_silence(fleet, connected, wait_s)
        clear_retained(fleet, names)
    except VoxkioskError as error:
        raise click.ClickException(f"{error}; run this again to take it out of `fleet status`") from error
    if connected:
        click.echo(
            f"Still connected: {', '.join(connected)}. If it reports before the reload, it is back in "
            "`fleet status` until you run this again."
        )


@click.command()
@click.argument("hosts", metavar="HOST...", nargs=-1, required=True)
@folder_option
@click.option("--again", is_flag=True, help="Replace it, even if it has over a year left.")
def certificate(hosts: tuple[str, ...], folder: Path, again: bool) -> None:
    """Make or renew a certificate for another server, such as PostgreSQL.

    It is signed by the authority of `fleet enrol --make-certificates`. Give each name that clients use.
    """
    from voxkiosk.fleet.enrolment.accounts import opened
    from voxkiosk.fleet.enrolment.certificates import Authority, server_names

    if not (authority := Authority(folder / "authority")).file.exists():
        raise ConfigError(f"{folder} has no authority: `fleet enrol --make-certificates` makes one")
    file = folder / "servers" / str(server_names(hosts)[0].value) / "server.pem"
    with opened(folder):
        expiry = authority.certify(file, hosts, renew=again)
    if expiry:
        click.echo(f"Wrote {file} and its key, valid until {expiry:%Y-%m-%d}. Clients need {authority.file}.")
    else:
        click.echo(f"{file} has over a year left, and stays.")


COMMANDS = [enrol, retire, certificate]
