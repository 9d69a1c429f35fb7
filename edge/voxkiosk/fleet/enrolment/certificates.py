"""A fleet's own certificate authority, and the server certificates that it signs."""

import contextlib
import ipaddress
import secrets
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from voxkiosk.durable import replacing
from voxkiosk.errors import ConfigError

# A Pi has no clock battery. Until it is synchronised, it takes a newer certificate for not yet valid.
VALID_FROM = datetime(2020, 1, 1, tzinfo=UTC)
AUTHORITY_LIFE = timedelta(days=30 * 365)  # a new authority has to be carried to every kiosk
SERVER_LIFE = timedelta(days=3 * 365)
RENEW_WITHIN = timedelta(days=365)
_PEM = serialization.Encoding.PEM


class Authority:
    """`ca.pem` and `ca.key` in a folder. The key is read only to sign, so it can be kept elsewhere."""

    def __init__(self, folder: Path) -> None:
        self.file, self._key_file = folder / "ca.pem", folder / "ca.key"

    def set_aside(self, issued: Collection[Path]) -> None:
        """Renames its files, and the certificates that it has signed with their keys. Nothing is deleted."""
        self.file.parent.mkdir(mode=0o700, exist_ok=True)
        ending = f".replaced-{datetime.now(UTC):%Y%m%d-%H%M%S}"
        for certificate in (self.file, *issued):
            for file in (certificate, certificate.with_suffix(".key")):
                with contextlib.suppress(FileNotFoundError):
                    file.rename(self.file.with_name(f"{file.parent.name}-{file.name}{ending}"))

    def create(self) -> None:
        if self._key_file.exists():
            raise ConfigError(f"put {self.file} back, or move {self._key_file} away")
        key, name = _new_key(), _name(f"voxkiosk fleet authority {secrets.token_hex(4)}")
        certificate = (
            _draft(name, key, AUTHORITY_LIFE, is_authority=True).issuer_name(name).sign(key, hashes.SHA256())
        )
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _save(self.file, certificate, self._key_file, key)

    def certify(self, file: Path, hosts: Collection[str], *, renew: bool = False) -> datetime | None:
        """Writes a server's certificate to `file`, and its key beside it as `.key`. Gives its expiry.

        It does nothing, and gives None, if the one there is for those hosts and has over a year left.
        """
        authority, names = _read_certificate(self.file), server_names(hosts)
        key_file = file.with_suffix(".key")
        if file.exists():
            if not _signed_by(present := _read_certificate(file), authority):
                raise ConfigError(f"{file} is from another authority: move it and its key away first")
            if not renew and _still_serves(present, key_file, names):
                return None
        elif key_file.exists():
            raise ConfigError(f"{key_file} would be overwritten: move it away first")
        signer, key = self._key(authority), _new_key()
        certificate = (
            _draft(_name(str(names[0].value)[:64]), key, SERVER_LIFE, is_authority=False)
            .issuer_name(authority.subject)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
            )
            .sign(signer, hashes.SHA256())
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        _save(file, certificate, key_file, key)
        return certificate.not_valid_after_utc

    def _key(self, authority: x509.Certificate) -> ec.EllipticCurvePrivateKey:
        if not (key := _key_of(authority, self._key_file)):
            raise ConfigError(f"put the authority's own {self._key_file} back: a certificate must be signed")
        return key


def server_names(hosts: Collection[str]) -> list[x509.GeneralName]:
    return list(dict.fromkeys(map(_server_name, hosts)))


def _server_name(host: str) -> x509.GeneralName:
    with contextlib.suppress(ValueError):
        return x509.IPAddress(ipaddress.ip_address(host))
    with contextlib.suppress(ValueError):
        name = host.lower().rstrip(".").encode("idna").decode()
        if name.translate(str.maketrans("", "", ".-_")).isalnum():
            return x509.DNSName(name)
    raise ConfigError(f"{host!r} is no host name or address, so no certificate can name it")


def _still_serves(certificate: x509.Certificate, key_file: Path, names: list[x509.GeneralName]) -> bool:
    named = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    lasts = certificate.not_valid_after_utc - datetime.now(UTC) > RENEW_WITHIN
    # A key that is not here was removed once it was delivered.
    return (
        lasts and set(named) == set(names) and bool(not key_file.exists() or _key_of(certificate, key_file))
    )


def _signed_by(certificate: x509.Certificate, authority: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(authority)
    except (ValueError, TypeError, InvalidSignature):
        return False
    return certificate != authority


def _draft(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, life: timedelta, *, is_authority: bool
) -> x509.CertificateBuilder:
    """With the extensions that RFC 5280 demands of either kind, as a strict client does."""
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(VALID_FROM)
        .not_valid_after(datetime.now(UTC) + life)
        .add_extension(x509.BasicConstraints(is_authority, 0 if is_authority else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _read_certificate(file: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificate(file.read_bytes())
    except ValueError as error:
        raise ConfigError(f"{file} holds no certificate in PEM form") from error


def _key_of(certificate: x509.Certificate, file: Path) -> ec.EllipticCurvePrivateKey | None:
    """The key in `file`, if it is the certificate's."""
    with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
        key = serialization.load_pem_private_key(file.read_bytes(), None)
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.public_key() == certificate.public_key():
            return key
    return None


def _save(file: Path, certificate: x509.Certificate, key_file: Path, key: ec.EllipticCurvePrivateKey) -> None:
    with replacing(key_file, private=True) as draft:
        draft.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    with replacing(file) as draft:
        draft.write(certificate.public_bytes(_PEM))
