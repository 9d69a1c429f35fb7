import contextlib
import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import urllib3
from rigs import until
from rigs.kiosks import VISIT, result
from rigs.mail import PASSWORD, MailServer

from voxkiosk.fleet.collector.arrivals import judge
from voxkiosk.fleet.collector.visits import visits_in_last_day
from voxkiosk.screen.address import free_port

DEPLOY = Path(__file__).parents[2] / "deploy"
ODD_SITE = 'a "b"} 1\nvoxkiosk_forged{c="\\'


def get(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return response.read().decode()
    except OSError:
        return ""


def checked(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_alerts_fire_for_their_fault_and_for_nothing_else():
    cases = sorted(Path(__file__).parent.glob("*_test.yml"))
    checked("promtool", "check", "config", DEPLOY / "prometheus.yml")
    checked("promtool", "test", "rules", *cases)
    tested = set(re.findall(r'alertname="(\w+)"', "".join(case.read_text() for case in cases)))
    assert tested == set(re.findall(r"alert: (\w+)", (DEPLOY / "alerts.yml").read_text()))


def test_the_collectors_unit_is_valid_and_confined():
    unit = DEPLOY / "voxkiosk-collector.service"
    checked("systemd-analyze", "verify", "--recursive-errors=no", unit)
    checked("systemd-analyze", "security", "--offline=true", "--threshold=30", unit)


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], **options) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.fixture
def alertmanager(tmp_path):
    """With the shipped file, less its waits. Gives its port, and the server that gets its mail."""
    with MailServer(tmp_path) as mail:
        shipped, port = (DEPLOY / "alertmanager.yml").read_text(), free_port()
        assert shipped.count("mail.example.org:587") == 1
        local = shipped.replace("mail.example.org:587", f"127.0.0.1:{mail.port}").replace(
            "/etc/prometheus", str(tmp_path)
        )
        (tmp_path / "alertmanager.yml").write_text(
            re.sub(r"(group_(wait|interval)): \w+", r"\1: 300ms", local)
        )
        (tmp_path / "smtp-password").write_text(PASSWORD)
        options = f"--config.file=alertmanager.yml --storage.path=. --web.listen-address=127.0.0.1:{port}"
        options += " --cluster.listen-address="
        environment = os.environ | {"SSL_CERT_FILE": str(mail.certificate)}
        with started("prometheus-alertmanager", *options.split(), cwd=tmp_path, env=environment):
            yield port, mail


def test_a_cause_silences_its_effects_and_its_end_is_mailed_too(alertmanager):
    def raise_alerts(*labels, **fields):
        alerts = [
            {"labels": own, "annotations": {"summary": own.get("device", "all")}} | fields for own in labels
        ]
        assert urllib3.request("POST", f"http://127.0.0.1:{port}/api/v2/alerts", json=alerts).status == 200

    port, mail = alertmanager
    until(lambda: get(f"http://127.0.0.1:{port}/-/ready"), "Alertmanager")
    by_hand = ["amtool", "alert", "add", "ManyKiosksLost", '--annotation=summary="A trial"']
    checked(*by_hand, f"--alertmanager.url=http://127.0.0.1:{port}")
    raise_alerts({"alertname": "KioskMicrophoneDown", "device": "k1"})
    until(lambda: len(mail.mails) == 2, "the causes")
    faulty = [{"alertname": "KioskFaulty", "device": name, "site": "Bücherei"} for name in ("k1", "k2")]
    raise_alerts({"alertname": "KioskLost", "device": "k3"}, *faulty)
    assert until(lambda: mail.text_of("[voxkiosk] KioskFaulty at Bücherei")).split()[:2] == ["k2", "See"]
    raise_alerts(faulty[1], endsAt=datetime.now(UTC).isoformat())
    assert "No longer so: k2" in until(lambda: mail.text_of("[voxkiosk] Resolved: KioskFaulty at Bücherei"))
    assert not mail.text_of("[voxkiosk] KioskLost")


@pytest.fixture
def prometheus(tmp_path, alertmanager):
    """With the shipped files, less their waits. Gives the port that it scrapes, and a query function."""
    target, port = free_port(), free_port()
    ports = {"9478": str(target), "9093": str(alertmanager[0])}
    local = re.sub("9478|9093", lambda found: ports[found[0]], (DEPLOY / "prometheus.yml").read_text())
    quick = local.replace(": 1m", ": 2s\n  evaluation_interval: 1s").replace(": 30s", ": 2s")
    (tmp_path / "prometheus.yml").write_text(quick)
    (tmp_path / "alerts.yml").write_text(re.sub(r" +for: \w+\n", "", (DEPLOY / "alerts.yml").read_text()))
    options = f"--config.file=prometheus.yml --storage.tsdb.path=data --web.listen-address=127.0.0.1:{port}"

    def ask(query):
        answer = get(f"http://127.0.0.1:{port}/api/v1/query?{urlencode({'query': query})}")
        return json.loads(answer)["data"]["result"] if answer else None

    with started("prometheus", *options.split(), "--rules.alert.resend-delay=1s", cwd=tmp_path):
        yield target, ask


def test_prometheus_scrapes_a_collector_for_the_dashboard_and_a_lost_kiosk_is_mailed(
    prometheus, alertmanager, fleet, tmp_path
):
    target, ask = prometheus
    kiosks = fleet.kiosks()
    kiosks.do(lambda kiosk: kiosk.tell_health(site=ODD_SITE, backlog=10**400), ["k0"])
    kiosks.do(lambda kiosk: kiosk.tell_health(site="north", backlog=7, temperature_c=None), ["k1"])
    kiosks.do(lambda kiosk: kiosk.tell_health(site="south"), ["k3"])
    kiosks.await_delivery()
    kiosks.unplug("k3")
    fleet.collector(tmp_path / "fleet.db", "--metrics", str(target)).ready()
    kiosks.set("k2", first_seq=3, seq=5, delivered=5)
    until(lambda: ask("voxkiosk_collector_stored_total == 3 and on () voxkiosk_devices{state='lost'} == 1"))

    text = until(lambda: alertmanager[1].text_of("[voxkiosk] KioskLost at south"), "the mail")
    assert "k3 has lost its power or its network" in text

    def by_device(query):
        return {found["metric"]["device"]: float(found["value"][1]) for found in ask(query)}

    assert by_device("voxkiosk_device_backlog") == {"k0": 1e18, "k1": 7, "k2": 0}
    assert by_device("voxkiosk_device_temperature_celsius") == {"k0": 51.2, "k2": 51.2}
    assert by_device("voxkiosk_device_state{state='lost'}") == {"k3": 1}
    assert by_device("voxkiosk_device_unrecoverable_results > 0") == {"k2": 2}
    assert by_device("voxkiosk_device_info{site='north', pack='clinic', version='0.2.0'}") == {"k1": 1}
    assert ask("voxkiosk_device_backlog{device='k0'}")[0]["metric"]["site"] == ODD_SITE.replace("\n", "\\n")

    now = datetime.now(UTC).isoformat()
    kiosks.do(lambda kiosk: kiosk.publish("result", result("k1", len(VISIT), time=now)), ["k1"])
    panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
    visits = next(p for p in panels if "Visits" in p["title"])["targets"][0]["expr"].replace(
        "$site", "north|south"
    )
    expected = {"north": "1", "south": "0"}
    until(
        lambda: {found["metric"]["site"]: found["value"][1] for found in ask(visits)} == expected, "the visit"
    )

    page = get(f"http://127.0.0.1:{target}/metrics")
    checked("promtool", "check", "metrics", input=page)
    assert json.loads(result("k2", 3))["person"] not in page
    assert f"0100007F:{target:04X}" in Path("/proc/net/tcp").read_text()  # 127.0.0.1
    dashboard, rules = (DEPLOY / "grafana-dashboard.json").read_text(), (DEPLOY / "alerts.yml").read_text()
    offered = {*re.findall(r"# TYPE (\w+)", page), *re.findall(r"record: (\S+)", rules)}
    assert set(re.findall(r"[\w:]*voxkiosk_[\w:]+", dashboard + rules)) <= offered
    for panel in panels:
        for query in panel["targets"]:
            assert ask(query["expr"].replace("$site", ".*")) is not None, panel["title"]


def test_a_visit_counts_once_for_a_day_from_its_end_or_on_a_wrong_clock_from_its_arrival(database):
    def end(device, number, hours_ago, **changes):
        time = (now - timedelta(hours=hours_ago)).isoformat()
        return judge(device, result(device, number * len(VISIT), time=time, **changes))

    now = datetime.now(UTC)
    ends = [end("k1", 1, 25), end("k1", 2, 23), end("k1", 3, 0), end("k1", 3, 0)]
    ends += [end("k2", 1, 9000, clock_synced=False), end("k3", 1, 0, entered=now.isoformat())]
    database.store([*ends, judge("k4", result("k4", 1, time=now.isoformat()))], now.timestamp())
    assert visits_in_last_day(database.engine, now.timestamp()) == {"k1": 2, "k2": 1}
    assert visits_in_last_day(database.engine, now.timestamp() + 25 * 3600) == {}
