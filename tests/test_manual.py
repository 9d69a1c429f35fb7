"""The manual agrees with the product: its links, pictures, commands, options, settings and examples."""

import re
import shlex
import tomllib
from pathlib import Path

import click
import pytest

from voxkiosk.cli import main as voxkiosk
from voxkiosk.config import load_config
from voxkiosk.fleet.settings import load_fleet
from voxkiosk.packs import load_pack
from voxkiosk_convert.cli import main as converter

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/cards/*.md")])
PROGRAMS = {"voxkiosk": voxkiosk, "voxkiosk-convert": converter}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [text for own, text in FENCED.findall(page.read_text()) if own == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Those within the repository, each as a path and an anchor."""
    targets = (target for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in target)
    parts = (target.partition("#") for target in targets)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page, *programs):
    """Each use of one of the programs as its words, and whether it is shown whole, in a block."""
    lines = [(line, True) for text in blocks(page, "sh") for line in text.replace("\\\n", " ").splitlines()]
    lines += [(code.replace("\n", " "), False) for code in re.findall(r"`([^`]+)`", prose(page))]
    start = rf"(?:^|[(;&|] *)(?:sudo )?(?:\w+=\S+ )*(?:\.venv/bin/)?((?:{'|'.join(programs)}) [^;&|<>)]*)"
    for line, whole in lines:
        for found in re.findall(start, line.strip()):
            yield shlex.split(found, comments=True), whole


def faults_of(words, whole):
    command, rest = PROGRAMS[words[0]], words[1:]
    while isinstance(command, click.Group) and rest and re.fullmatch(r"[a-z][a-z-]*", rest[0]):
        if not (command := command.get_command(click.Context(command), rest.pop(0))):
            return ["no such command"]
    given = {word.partition("=")[0] for word in rest if re.match(r"--?[a-z]", word)}
    options = [param for param in command.params if isinstance(param, click.Option)]
    known = {"--help", *(name for option in options for name in option.opts + option.secondary_opts)}
    lacking = [option.opts[0] for option in options if option.required and given.isdisjoint(option.opts)]
    return [*(f"no option {name}" for name in given - known), *(f"needs {name}" for name in lacking * whole)]


@each_page
def test_every_link_and_picture_resolves(page):
    broken = [(path, at) for path, at in links(page) if not path.exists() or (at and at not in anchors(path))]
    assert not broken


def test_every_page_and_picture_is_linked_to():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert not {*PAGES, *ROOT.glob("docs/pictures/*")} - linked - {ROOT / "README.md"}


@each_page
def test_every_command_and_option_exists(page):
    faults = {" ".join(words): faults_of(words, whole) for words, whole in commands(page, *PROGRAMS)}
    assert not {command: found for command, found in faults.items() if found}


def test_a_wrong_command_would_be_noticed(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "`voxkiosk fleet dance`\n```sh\nsudo voxkiosk add \\\n --who A\n```\n"
    )
    found = [faults_of(*command) for command in commands(page, *PROGRAMS)]
    assert found == [["no option --who", "needs --person"], ["no such command"]]


def test_every_make_target_exists():
    rules = "\n".join(path.read_text() for path in (ROOT / "Makefile", *ROOT.glob("make/*.mk")))
    targets = {name for names in re.findall(r"^([a-z][\w -]*):", rules, re.M) for name in names.split()}
    assert not {words[1] for page in PAGES for words, _ in commands(page, "make")} - targets


@each_page
def test_every_toml_example_loads_as_its_kind(page, tmp_path):
    path = tmp_path / "example.toml"
    for text in blocks(page, "toml"):
        keys = tomllib.loads(text)
        load = load_pack if "question" in keys else load_fleet if "collector" in keys else load_config
        is_part = load is load_config and "pack" not in keys  # of a kiosk.toml
        path.write_text('pack = "clinic"\n' * is_part + text)
        load(path)
