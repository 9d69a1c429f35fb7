"""CPU time and peak memory of whole commands on a kiosk's store and a collector's database, at two sizes.

PYTHONPATH=tests python benchmarks/storage.py [RESULTS...]
"""

import contextlib
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from rigs.fhir_server import TOKEN, fhir_server
from rigs.postgres import PASSWORD, Postgres
from rigs.records import KEY
from staff_pages import fill, staff_in_a_daemon
from timing import VOXKIOSK, milliseconds, process

from voxkiosk.fleet.collector.arrivals import judge
from voxkiosk.fleet.collector.database import open_database
from voxkiosk.fleet.collector.intake import BATCH
from voxkiosk.storage.store import FILE_NAME, Store
from voxkiosk_convert.markdown import table

KIOSK, PERSON = ("--config", "kiosk.toml"), ("--person", KEY.pseudonym("p-2"))
SECRET = "--passphrase-file", "secret"
COMMANDS = {
    "`export`, CSV": ["export"],
    "`export`, JSON Lines": ["export", "--format", "jsonl"],
    "`export`, FHIR": ["export", "--format", "fhir"],
    "`report --person`": ["report", *PERSON, "-o", "-"],
    "`report --class`, with the gradebook": ["report", "--class", "-o", "-"],
    "`erase`, one person": ["erase", KEY.pseudonym("p-4")],
}


def collect(payloads, address):
    with contextlib.closing(open_database(address, create=True)) as database:
        database.engine.expect_load()
        for start in range(0, len(payloads), BATCH):
            database.store([judge("k1", text) for text in payloads[start : start + BATCH]], time.time())


def figures(results):
    def command(*arguments):
        cpu_ms, peak_mb = process(VOXKIOSK, *arguments)
        return f"{cpu_ms / 1000:.1f} s, {peak_mb:.0f} MB"

    fill(Path(), results)
    Path("state/site-key").write_bytes(KEY.key)
    Path("secret").write_text("a long enough passphrase")
    with contextlib.closing(Store(Path("state", FILE_NAME))) as store:
        payloads = [row.public_text.encode() for row in store.rows()]
    yield from staff_in_a_daemon(Path.cwd())
    for name, arguments in COMMANDS.items():
        yield f"Kiosk: {name}", command(*arguments, *KIOSK)
    yield "Kiosk: `report --person`, as a PDF", command("report", *PERSON, "-o", "report.pdf", *KIOSK)
    with fhir_server() as url:
        Path("token").write_text(TOKEN)
        posting = "export", *PERSON, "--post", url, "--token-file", "token"
        yield "Kiosk: `export --post`, one person", command(*posting, *KIOSK)
    yield "Kiosk: `backup`", command("backup", ".", *KIOSK, *SECRET)
    shutil.rmtree("state")
    yield "Kiosk: `restore` to a new card", command("restore", max(Path().glob("*backup*")), *KIOSK, *SECRET)
    with Postgres() as postgres:
        os.environ["PGPASSWORD"] = PASSWORD
        for side, address in (("SQLite", "fleet.db"), ("PostgreSQL", postgres.new_database())):
            each_us = 1000 * milliseconds(collect, payloads, address) / results
            yield f"Collector, {side}: checking and storing a result", f"{each_us:.0f} µs"
            for name, arguments in COMMANDS.items():
                yield f"Collector, {side}: {name}", command(*arguments, "--database", address)


if __name__ == "__main__":
    sizes, rows = [*map(int, sys.argv[1:])] or [5_000, 50_000], defaultdict(list)
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for name, figure in figures(size):
                rows[name].append(figure)
    print(
        table(["Job", *(f"{size:,} results" for size in sizes)], [[name, *own] for name, own in rows.items()])
    )
