"""`voxkiosk calibrate`"""

from pathlib import Path

import click

from voxkiosk.commands._kiosk import config_option


@click.command()
@config_option
@click.option(
    "--meter", metavar="DB", help="The meter's reading, if it is known beforehand. Otherwise it is asked for."
)
@click.option("--clear", is_flag=True, help="Remove the calibration, as after moving the microphone.")
def command(config_file: Path, meter: str | None, clear: bool) -> None:
    """Calibrate the microphone against a sound level meter, to get dB SPL.

    Set the meter to dB(A), slow. Sit or stand where patients do, with the meter 30 cm from your mouth.
    """
    from voxkiosk.config import load_config
    from voxkiosk.errors import CalibrationError
    from voxkiosk.hardware import calibration

    config = load_config(config_file)
    if clear:
        calibration.clear(config.state_dir)
        return click.echo("There is no calibration now, so no level is given in dB SPL.")
    if not config.state_dir.is_dir():  # made by root, it would lock the daemon out
        raise CalibrationError(f"{config.state_dir} does not exist yet: start the kiosk once, then calibrate")
    meter_db = None if meter is None else calibration.meter_reading(meter)
    click.echo(
        f'Listening for {calibration.LISTEN_S} seconds. Count to two, then hold a steady, fairly loud "aaah" '
        "for four seconds, read the meter, and stay silent."
    )
    reference = calibration.listen(config)
    while meter_db is None:
        try:
            meter_db = calibration.meter_reading(click.prompt("The meter's reading, in dB(A)"))
        except CalibrationError as error:
            click.echo(error, err=True)
    click.echo(calibration.description(calibration.calibrate(config.state_dir, reference, meter_db)))
