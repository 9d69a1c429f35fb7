"""For `storage.py`: a year of made-up results, and what the staff pages cost a daemon that holds them."""

import io
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode
from wsgiref.util import setup_testing_defaults

from usage import status_mb

PEOPLE = 200
PHRASE = "only a benchmark"


def fill(folder, results):
    """Voice checks and interviews in turn, of five results each, over a year. The last keeps its takes."""
    import numpy as np
    from rigs import records

    from voxkiosk.daemon.engines import sample_take
    from voxkiosk.packs import load_pack
    from voxkiosk.staff.passphrase import Passphrase
    from voxkiosk.storage import recordings
    from voxkiosk.tasks.base import Take

    count, answers = results // 5, [records.answer(question=f"q{n}") for n in range(4)]
    voice = [records.assessment(), *answers[:3]]
    with records.kiosk_store(folder, "[screen]\n") as store:
        for number in range(1, count + 1):
            when = datetime.now(UTC) - timedelta(365 * (1 - number / count))
            records.visit(store, f"p-{number % PEOPLE}", *(answers if number % 2 else voice), time=when)
        last = next(row.record for row in store.rows() if row.record.seq == 5 * count - 4)
    questions = load_pack("clinic").questions[:2]
    takes = [Take(q, np.resize(np.repeat(sample_take(q).samples, 3), 30 * 48000), 48000) for q in questions]
    recordings.keep(folder / "state", last, takes, "site")
    (folder / "credentials").mkdir()
    (folder / "credentials/staff-passphrase").write_text(Passphrase.new(PHRASE).stored)
    (folder / "person").write_text(records.KEY.pseudonym("p-2"))
    (folder / "last").write_text(last.visit)


class Browser:
    def __init__(self, application):
        self._application, self._cookie, self.csrf, self.nonce = application, "", "", ""

    def ask(self, path, query="", **form):
        body = urlencode({"csrf": self.csrf, **form}).encode()
        request = {"PATH_INFO": path, "QUERY_STRING": query, "HTTP_COOKIE": self._cookie}
        if form:
            request |= {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(len(body))}
            request |= {"CONTENT_TYPE": "application/x-www-form-urlencoded", "wsgi.input": io.BytesIO(body)}
        setup_testing_defaults(request)
        chunks = self._application(request, self._start)
        for chunk in chunks:
            if token := not self.csrf and re.search(rb'data-csrf="([^"]+)"', chunk):
                self.csrf = token[1].decode()
            if nonce := re.search(rb'"nonce" value="(.+?)"', chunk):
                self.nonce = nonce[1].decode()
        chunks.close()

    def _start(self, status, headers):
        assert status[0] in "23", status
        self._cookie = dict(headers).get("Set-Cookie", self._cookie).split(";")[0]


def staff(folder):
    """In a process that holds what the daemon does, with a thread for each request."""
    import voxkiosk.daemon.kiosk
    import voxkiosk.screen.server  # noqa: F401
    from voxkiosk.config import load_config
    from voxkiosk.daemon.engines import Models, sample_take
    from voxkiosk.packs import load_pack
    from voxkiosk.staff.app import application
    from voxkiosk.tasks.base import Context

    pack = load_pack("clinic")
    models, take = Models(None, pack), sample_take(pack.question("duration"))
    before = status_mb("self", "VmRSS")
    browser = Browser(application(load_config(folder / "kiosk.toml")))
    steps = {
        "unlock": lambda: (browser.ask("/"), browser.ask("/unlock", passphrase=PHRASE, nonce=browser.nonce)),
        "today": lambda: browser.ask("/visits"),
        "one person": lambda: browser.ask("/person", f"person={(folder / 'person').read_text()}"),
        "report with spectra": lambda: browser.ask("/report", f"visit={(folder / 'last').read_text()}"),
        "class report, everything": lambda: browser.ask("/report", "period=all"),
        "FHIR export, everything": lambda: browser.ask("/export", format="fhir", download="on"),
    }
    for name, step in steps.items():
        Path("/proc/self/clear_refs").write_text("5")
        began = time.process_time()
        (request := threading.Thread(target=step)).start()
        request.join()
        peak, after = status_mb("self", "VmHWM") - before, status_mb("self", "VmRSS") - before
        yield f"Staff page: {name}", f"{time.process_time() - began:.2f} s, +{peak:.0f} MB, then +{after:.0f}"

    def answer_ms():
        began = time.perf_counter()
        take.question.analyse(take, Context(models, pack))
        return 1000 * (time.perf_counter() - began)

    alone = statistics.median(answer_ms() for _ in range(9))
    (request := threading.Thread(target=steps["FHIR export, everything"])).start()
    beside = statistics.median(answer_ms() for _ in range(9))
    assert request.is_alive(), "the export ended too soon"
    yield "An answer's wall time, alone and beside that export", f"{alone:.0f} and {beside:.0f} ms"


def staff_in_a_daemon(folder):
    """Names and figures, from a new process, since its imports are measured too."""
    return json.loads(subprocess.check_output([sys.executable, __file__, folder])).items()


if __name__ == "__main__":
    print(json.dumps(dict(staff(Path(sys.argv[1])))))
