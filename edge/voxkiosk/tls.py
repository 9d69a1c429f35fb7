"""How every TLS client here verifies its server."""

import ssl
from pathlib import Path


def client_context(ca_file: Path | str | None = None) -> ssl.SSLContext:
    """Checks the chain, the host name and the dates, against `ca_file` or else the system's authorities.

    Python 3.13 changed two flags, so both are set here and every Python accepts the same certificates.
    """
    context = ssl.create_default_context(cafile=ca_file)
    # Strict checking demands extensions that `openssl req` leaves out, as in `man mosquitto-tls`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # An intermediate authority in `ca_file` is trusted without its root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context
