"""Each TLS client, against certificates that are made as `man mosquitto-tls` says."""

import contextlib
import http.server
import re
import shutil
import ssl
import subprocess
import sys
import threading

import pytest
import urllib3
from conftest import ROOT
from rigs.broker import Mosquitto
from rigs.fleet import opened_database
from rigs.postgres import Postgres

from voxkiosk.config import MqttSettings, SettingsFile
from voxkiosk.export.fhir import client as fhir
from voxkiosk.fleet.collector.engines import DatabaseError
from voxkiosk.mqtt.connection import Broker, BrokerError, Connection

RECIPE = """
for ca in ca stranger; do
    openssl req -new -x509 -days 2 -extensions v3_ca -keyout $ca.key -out $ca.crt -nodes -subj /CN=ca
done
openssl genrsa -out server.key 2048
sign() {
    openssl req -out server.csr -key server.key -new -subj /CN=$2
    openssl x509 -req -in server.csr -CA $3.crt -CAkey $3.key -CAcreateserial -out $1.crt -days $4
}
sign server localhost ca 2
sign expired localhost ca -1
sign misnamed other.invalid ca 2
sign foreign localhost stranger 2
cp server.key misnamed.key
sign by_a_server localhost misnamed 2
cat misnamed.crt >>by_a_server.crt
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    subprocess.run(["sh", "-ec", RECIPE], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(autouse=True)
def defaults_of_python_3_13(monkeypatch):
    def strict(make):
        def made(*arguments, **options):
            context = make(*arguments, **options)
            context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
            return context

        return made

    if sys.version_info < (3, 13):
        for module, name in ((ssl, "create_default_context"), (urllib3.connection, "create_urllib3_context")):
            monkeypatch.setattr(module, name, strict(getattr(module, name)))


def broker_with(made, name, folder):
    return Mosquitto(folder, f"certfile {made}/{name}.crt\nkeyfile {made}/server.key\nallow_anonymous true")


def log_in(mosquitto, ca_file):
    settings = MqttSettings(host="localhost", port=mosquitto.guarded_port, ca_file=ca_file)
    Connection(Broker(settings, SettingsFile()), "k1").close(orderly=True)


def test_mqtt_accepts_what_pythons_default_refuses(made, tmp_path):
    with broker_with(made, "server", tmp_path) as mosquitto:
        default = ssl.create_default_context(cafile=made / "ca.crt")
        with pytest.raises(ssl.SSLCertVerificationError, match=r"key usage extension|Key Identifier"):
            http.client.HTTPSConnection("localhost", mosquitto.guarded_port, context=default).connect()
        log_in(mosquitto, made / "ca.crt")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("expired", "has expired"),
        ("misnamed", "Hostname mismatch"),
        ("foreign", "signature failure|local issuer"),
        ("by_a_server", "invalid CA"),
    ],
)
def test_the_dates_the_name_and_the_chain_are_still_checked(made, tmp_path, name, cause):
    with broker_with(made, name, tmp_path) as mosquitto, pytest.raises(BrokerError, match=cause):
        log_in(mosquitto, made / "ca.crt")


def test_postgresql(made):
    server = Postgres("fsync=off", "ssl=on", "ssl_cert_file=../server.crt", "ssl_key_file=../server.key")
    for name in ("server.crt", "server.key"):
        shutil.chown(shutil.copy(made / name, server.folder), server.folder.owner())
    with server:
        url = f"{server.new_database()}?sslmode=verify-full&sslrootcert={made}/"
        with opened_database(url.replace("127.0.0.1", "localhost") + "ca.crt", create=True) as database:
            assert database.engine.run("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")[0][0]
        for authority, cause in (("ca.crt", "mismatch"), ("server.key", "sslrootcert")):
            with pytest.raises(DatabaseError, match=cause):
                opened_database(url + authority)


def test_the_fhir_client(made, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(made / "ca.crt"))
    monkeypatch.setattr(fhir, "RETRY", urllib3.Retry(0))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(made / "server.crt", made / "server.key")
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(
            http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
        )
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        for host, outcome in (("localhost", "answered 501"), ("127.0.0.1", "mismatch")):
            with pytest.raises(fhir.ServerError, match=outcome):
                fhir.FhirClient(f"https://{host}:{server.server_port}", None, None)._request("GET", "/")


def test_no_other_module_makes_a_context():
    makers = re.compile(r"create_default_context|SSLContext\(|\.tls_set\(|HTTPSConnection|urllib3\.request")
    assert [path.name for path in (ROOT / "edge").rglob("*.py") if makers.search(path.read_text())] == [
        "tls.py"
    ]
