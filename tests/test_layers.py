import ast

from conftest import ROOT

PACKAGE = ROOT / "edge/voxkiosk"
# A part may import those on the lines before its own, and earlier ones on its line.
# docs/architecture.md tells what each does.
ORDER = """
    __version__ errors board tls durable settings_file tables spreadsheet terminal device_only worker
    audio steps _native dsp inference speech measures quantities
    voice answers reading
    tasks questionnaires packs tagger pack_check lessons config
    reviews records marks
    visit hardware storage mqtt updates backup enrolment
    presentation export report staff screen
    fleet
    daemon doctor demo commands cli
""".split()
TRAINING = ("torch", "sklearn", "scipy", "matplotlib", "voxkiosk_convert")


def imports(folder=PACKAGE):
    """Each import in the folder, also those within functions, as its file and the names in its path."""
    for path in set(folder.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom | ast.Import):
                module = [node.module] if isinstance(node, ast.ImportFrom) else []
                for alias in node.names:
                    yield path.relative_to(PACKAGE), ".".join([*module, alias.name]).split(".")


def test_imports_point_one_way_and_never_at_the_training_libraries():
    wrong = set()
    for path, (top, *inner) in imports():
        allowed = ORDER[: ORDER.index(path.parts[0].removesuffix(".py")) + 1]
        if top in TRAINING or (top == "voxkiosk" and inner[0] not in allowed):
            wrong.add(f"{path} imports {'.'.join([top, *inner])}")
    assert not wrong, sorted(wrong)


def test_exports_and_reports_are_independent():
    for part, other in (("export", "report"), ("report", "export")):
        assert not [path for path, names in imports(PACKAGE / part) if names[:2] == ["voxkiosk", other]]


def test_the_collector_and_the_operators_tools_share_only_what_lies_between_them():
    shared = {"settings", "roster", "watch"}
    for path, (_, *names) in imports(PACKAGE / "fleet"):
        own = path.parts[1].removesuffix(".py")
        if names[:1] == ["fleet"] and names[1] not in {*shared, own}:
            assert "collector" not in (own, names[1]) and own not in shared, path
