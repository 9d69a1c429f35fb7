"""Unlocks and locks the staff page, and hands a session's requests to their views."""

import importlib
import pkgutil
from pathlib import Path
from wsgiref.types import WSGIEnvironment

from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule
from werkzeug.utils import redirect, send_from_directory
from werkzeug.wrappers import Request, Response

from voxkiosk.errors import VoxkioskError
from voxkiosk.inference.memory import release_memory
from voxkiosk.staff import pages
from voxkiosk.staff.app import StaffApplication
from voxkiosk.staff.context import Context
from voxkiosk.staff.sessions import Session, Sessions, same
from voxkiosk.storage.store import NothingStoredError

COOKIE = "voxkiosk_staff"
_FOLDER = Path(__file__).parent
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
}

for _module in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
    importlib.import_module(_module.name)


class _Request(Request):
    max_content_length = 16_000


def respond(application: StaffApplication, environ: WSGIEnvironment) -> Response:
    context = Context(application, _Request(environ))
    try:
        response = _dispatch(application.sessions, context)
    except HTTPException as error:
        response = context.message(
            "That did not work", "There is no such page, or it was asked for wrongly.", error.code or 400
        )
    except NothingStoredError:
        response = context.message("Nothing to show", "No stored result matches.", 404)
    except (VoxkioskError, OSError) as error:
        response = context.message("That did not work", str(error), 500)
    response.headers.update(_HEADERS)
    response.call_on_close(lambda: release_memory(_FOLDER))
    return response


def _dispatch(sessions: Sessions, context: Context) -> Response:
    request = context.request
    if (public := _PUBLIC.bind_to_environ(request.environ)).test():
        action, values = public.match()
        response: Response = action(sessions, context, **values)
        return response
    if not (session := sessions.admit(request.cookies.get(COOKIE))):
        return context.redirect("")
    context.session = session
    view, _ = pages.ROUTES.bind_to_environ(request.environ).match()
    if request.method != "POST":
        response = view(context)
    elif not same(session.csrf, request.form.get("csrf", "").partition(".")[0]):
        response = context.message("That did not work", "The form is out of date, so nothing was done.", 403)
    elif view in pages.REPEATABLE:
        response = view(context)
    else:
        response = _once(view, session, context)
    return response


def _once(view: pages.View, session: Session, context: Context) -> Response:
    """A double tap sends a form twice, and the browser shows the second response."""
    form = view, tuple(context.request.form.items(multi=True))
    with session.form_lock:
        if session.last_form and session.last_form[0] == form:
            return Response(*session.last_form[1])
        response = view(context)
        if response.is_sequence:
            session.last_form = form, (response.get_data(), response.status, response.headers.copy())
        return response


def _script(sessions: Sessions, context: Context, name: str) -> Response:
    return send_from_directory(_FOLDER / "scripts", f"{name}.js", context.request.environ, conditional=False)


def _ask(sessions: Sessions, context: Context, status: int = 200, problem: str | None = None) -> Response:
    """Whoever comes from the public screen is asked for the passphrase, whether or not there is a session."""
    sessions.end()
    return context.page("unlock", status, wait_s=sessions.wait_s, problem=problem, nonce=sessions.new_nonce())


def _unlock(sessions: Sessions, context: Context) -> Response:
    if not sessions.spend_nonce(context.fields.get("nonce")):
        return _ask(sessions, context, 403, "That form was out of date. Type the passphrase again.")
    if not (session := sessions.unlock(context.fields.get("passphrase", ""))):
        return _ask(sessions, context, 429 if sessions.wait_s else 403, "That passphrase is wrong.")
    response = context.redirect("visits")
    path = context.request.script_root or "/"
    response.set_cookie(COOKIE, session.cookie, path=path, httponly=True, samesite="Strict")
    return response


def _lock(sessions: Sessions, context: Context) -> Response:
    sessions.end()
    return redirect("/", 303)


_PUBLIC = Map(
    [
        Rule("/", methods=["GET"], endpoint=_ask),
        Rule("/<name>.js", methods=["GET"], endpoint=_script),
        Rule("/unlock", methods=["POST"], endpoint=_unlock),
        Rule("/lock", methods=["POST"], endpoint=_lock),
    ]
)
