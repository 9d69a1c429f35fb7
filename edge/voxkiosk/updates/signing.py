"""Makes an update file."""

import base64
import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import RootModel, ValidationError

from voxkiosk import audio
from voxkiosk.config.kiosk import SETTING_MARKS
from voxkiosk.config.sent import check_sendable, file_names, with_files
from voxkiosk.durable import replacing
from voxkiosk.errors import ConfigError, PackError
from voxkiosk.inference.manifest import FILE_NAME, check_file, file_hash, read_manifest
from voxkiosk.packs import Pack, built_in_packs, load_pack
from voxkiosk.settings_file import first_fault, read_settings, read_text
from voxkiosk.updates.format import MAGIC, MODELS, PACK, PACK_FILE, SETTINGS, Offer, Update
from voxkiosk.updates.keys import SigningKey, UpdateError
from voxkiosk.updates.model_files import check_files

_AnyTable: Any = RootModel[dict[str, Any]]


def sign(
    out: Path,
    key: SigningKey,
    targets: Sequence[str],
    *,
    pack: str | None = None,
    models: Path | None = None,
    standby: bool = False,
    serial: int | None = None,
    settings: Path | None = None,
    **fields: Any,
) -> Offer:
    """What a kiosk would refuse on sight is refused here. `fields` are further ones of an `Update`."""
    name, sources = _pack_files(pack) if pack else (None, {})
    if models:
        check_files(models, [load_pack(pack)] if pack else [])
        sources |= _set_files(models)
    if settings:
        fields["settings"], named = _settings(settings)
        sources |= named
    fields |= {"serial": time.time_ns() // 1_000_000 if serial is None else serial}
    return write(
        out, key, sources, targets=list(dict.fromkeys(targets)), pack=name, standby=standby, **fields
    )


def write(out: Path, key: SigningKey, sources: Mapping[str, Path], **fields: Any) -> Offer:
    """`sources` are by their path within the update, and `fields` are the rest of an `Update`."""
    if out.exists() and not Offer.of_file(out).raw.startswith(MAGIC):
        raise UpdateError(f"{out} exists, and is not an update: choose another name")
    files = {name: {"size": path.stat().st_size, "sha256": file_hash(path)} for name, path in sources.items()}
    try:
        update = Update.model_validate(fields | {"files": files})
    except ValidationError as error:
        raise UpdateError(first_fault(error)) from error
    signed = update.signed_lines
    offer = Offer(signed + base64.b64encode(key.sign(signed)) + b"\n")
    offer.verified([key.public])
    with replacing(out) as file:
        file.write(offer.raw)
        for path in sources.values():
            with path.open("rb") as source:
                shutil.copyfileobj(source, file)
    return offer


def _settings(path: Path) -> tuple[dict[str, Any], dict[str, Path]]:
    """The file's values by dotted key, and the files that they name."""
    values: dict[str, Any] = {}
    for key, value in _dotted(read_settings(path, _AnyTable, ConfigError).model_dump(mode="json")):
        if key in values:
            raise UpdateError(f"{path}: the key {key!r} is given twice")
        values[key] = value
    try:
        check_sendable(values)
    except ConfigError as error:
        raise UpdateError(f"{path}: {error}") from error
    menu = values.get("screen.packs", [])
    for pack in (values.get("pack", ""), *([menu] if isinstance(menu, str) else menu)):
        if "/" in pack or pack.lower().endswith(".toml"):
            raise UpdateError(
                f"{path}: in place of the file {pack}, give the pack's name, and send it with --pack"
            )
    sources: dict[str, Path] = {}
    for key, value in values.items():
        files = {name: path.parent / os.path.expanduser(name) for name in file_names(key, value)}
        for file in files.values():
            if "PRIVATE KEY-----" in read_text(file, ConfigError):
                raise UpdateError(f"{file} holds a private key, which would lie readable on the broker")
            if sources.setdefault(f"{SETTINGS}/{file.name}", file) != file:
                raise UpdateError(f"{path} names two files that are called {file.name}")
        values[key] = with_files(value, {name: file.name for name, file in files.items()})
    return values, sources


def _dotted(table: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and name.lower() not in SETTING_MARKS:
            yield from ((f"{name}.{key}".lower(), inner) for key, inner in value.items())
        else:
            yield name.lower(), value


def _set_files(folder: Path) -> dict[str, Path]:
    """With any copies of stock models that the folder has, since a 0.2.0 kiosk needs those."""
    listed = (file for entry in read_manifest(folder).models.values() for file in entry.files.items())
    present = [check_file(folder / name, sha256) for name, sha256 in listed if (folder / name).exists()]
    return {f"{MODELS}/{path.name}": path for path in (folder / FILE_NAME, *present)}


def _pack_files(name_or_path: str) -> tuple[str, dict[str, Path]]:
    path = built_in_packs().get(name_or_path, Path(name_or_path))
    pack = read_settings(path, Pack, PackError)  # with its files' paths as they are written
    sources = {f"{PACK}/{PACK_FILE}": path}
    pictures = pack.files("picture")
    for file in pack.files():
        if file.is_absolute() or ".." in file.parts:
            raise UpdateError(f"{path}: keep {file} within the pack's folder, and name it by a relative path")
        if file not in pictures:
            audio.read_clip(path.parent / file)
        sources[f"{PACK}/{file.as_posix()}"] = path.parent / file
    return pack.name, sources
