"""Calibrates the microphone: the kiosk listens to a held vowel, and staff type in what the meter read."""

from werkzeug.exceptions import BadRequest
from werkzeug.wrappers import Response

from voxkiosk.errors import CalibrationError
from voxkiosk.hardware import calibration
from voxkiosk.measures.capacity.calibration import EXPLANATIONS, Reference
from voxkiosk.staff.context import Context
from voxkiosk.staff.pages import route


@route("/calibration", menu=("Calibration", "Set the microphone against a sound level meter, for dB SPL"))
def calibration_form(context: Context) -> Response:
    return _form(context, None)


def _form(context: Context, problem: str | None) -> Response:
    stored = calibration.stored(context.config.state_dir)
    state = calibration.checked(context.config)
    return context.page(
        "calibration",
        422 if problem else 200,
        problem=problem,
        stored=stored and calibration.description(stored),
        lapsed=EXPLANATIONS[state] if stored and isinstance(state, str) else None,
        listen_s=calibration.LISTEN_S,
    )


@route("/calibration/listen", "POST")
def listen(context: Context) -> Response:
    try:
        reference = calibration.listen(context.config)
    except CalibrationError as error:
        return _form(context, str(error))
    return context.page("meter", reference=reference.model_dump_json(), problem=None)


@route("/calibration/save", "POST")
def save(context: Context) -> Response:
    try:
        reference = Reference.model_validate_json(context.fields["reference"])
    except ValueError as error:
        raise BadRequest from error
    try:
        meter_db = calibration.meter_reading(context.fields["meter"])
    except CalibrationError as error:
        return context.page("meter", 422, reference=context.fields["reference"], problem=str(error))
    calibration.calibrate(context.config.state_dir, reference, meter_db)
    return context.redirect("calibration")


@route("/calibration/clear", "POST")
def clear(context: Context) -> Response:
    calibration.clear(context.config.state_dir)
    return context.redirect("calibration")
