"""Encrypts a credential under a site's key, which the operator and the kiosks have and the broker has not.

The daemon decrypts in a process of its own, which runs this file as a script.
"""

import base64
import functools
import hmac
import os
import subprocess
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

OPENED_WITHIN_S = 60
_NONCE_BYTES = 12


def _cipher(site_key: bytes) -> "ChaCha20Poly1305":
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    return ChaCha20Poly1305(hmac.digest(site_key, b"credentials", "sha256"))


def sealed(site_key: bytes, name: str, secret: bytes) -> str:
    nonce = os.urandom(_NONCE_BYTES)
    return base64.b64encode(nonce + _cipher(site_key).encrypt(nonce, secret, name.encode())).decode()


@functools.lru_cache(8)  # an update is checked more than once before it is switched to
def unsealed(site_key: bytes, name: str, text: str) -> str:
    """Raises `OSError` if it cannot be decrypted."""
    command, given = [sys.executable, "-P", __file__, name], f"{site_key.hex()} {text}".encode()
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=OPENED_WITHIN_S, check=True)
        return done.stdout.decode()
    except (subprocess.SubprocessError, UnicodeDecodeError) as error:
        raise OSError(f"its {name} could not be decrypted") from error


if __name__ == "__main__":
    key, encoded = sys.stdin.read().split()
    box = base64.b64decode(encoded)
    cipher = _cipher(bytes.fromhex(key))
    sys.stdout.buffer.write(cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], sys.argv[1].encode()))
