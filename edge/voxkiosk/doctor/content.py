"""Checks the packs, the models and the updates that replace them."""

import contextlib

from voxkiosk.config import Config
from voxkiosk.daemon.engines import Models
from voxkiosk.daemon.self_test import try_clips
from voxkiosk.doctor.finding import Check
from voxkiosk.errors import PackError
from voxkiosk.hardware.microphone import spoken_prompts
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.installed import InstalledUpdates
from voxkiosk.updates.keys import fingerprint
from voxkiosk.updates.model_files import check_files


def active_content(config: Config) -> ActiveContent:
    return ActiveContent.configured(config).updated(InstalledUpdates(config.state_dir))


def check_pack(config: Config) -> Check:
    found, menu = [], active_content(config).menu()
    for pack in menu:
        prompts = spoken_prompts(pack)
        spoken = sum(question.prompt_audio in prompts for question in pack.questions)
        found.append(f"{pack.name}: {spoken} of {len(pack.questions)} prompts are spoken")
    can_ask = config.screen and config.start != "auto"
    if not (config.age or can_ask) and any(step.needs_age for pack in menu for step in pack.questions):
        fix = 'Set age = "14_or_over", "under_14" or "unknown" in the configuration.'
        return Check("warning", "nothing can ask a person's age, so a child's voice would be graded", fix)
    return Check("ok", "; ".join(found))


def check_models(config: Config) -> Check:
    folder, packs = config.models, []
    with contextlib.suppress(PackError):  # which has a check of its own
        active = active_content(config)
        folder, packs = active.models, active.menu()
    check_files(folder, packs)
    models = Models(folder)
    try_clips(models)  # which loads them
    return Check("ok", try_clips(models))


def check_updates(config: Config) -> Check:
    installed = InstalledUpdates(config.state_dir)
    if installed.damage:
        fix = "Run this with sudo. If the file is damaged, delete it, restart, and send the latest updates."
        return Check("failed", installed.damage, fix)
    if faults := [*installed.state.faults, *config.faults]:
        return Check("warning", "; ".join(faults), "Mend the cause; a failed update must be signed anew.")
    if not config.updates.keys:
        return Check("skipped", "no key is configured: this kiosk takes no update")
    in_use = ", ".join(sorted(installed.state.selection.ids)) or "none"
    if sent := [*config.origins, *config.sent_credentials]:
        in_use += f"; they set {', '.join(sent)}, whatever the site's files say"
    return Check("ok", f"trusts the key {', '.join(map(fingerprint, config.updates.keys))}; in use: {in_use}")
