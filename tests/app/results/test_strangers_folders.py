"""Opening a result folder imports only code that this user has already run here."""

import shutil
from pathlib import Path

import pytest

import c2f
from c2f.runs import trust
from c2f.viewer.session import Session

ON = "--video disc.mp4"
SETTINGS = Path("disc.c2f/settings.toml")
MODULE = """
from pathlib import Path
Path("imported").touch()
def level(frames): return frames.mean((1, 2, 3))
"""
TABLE = '\n[graph.level]\nfunction = "{}:level"\n'


@pytest.fixture
def own_run(cli, finished, monkeypatch):
    """A run with a stage of the user's, by a process that has since ended."""
    Path("own").mkdir()
    Path("own/mine.py").write_text(MODULE)
    Path("own/mine.toml").write_text(TABLE.format("mine"))
    cli("graph run --workflow own/mine.toml", ON)
    monkeypatch.setattr(trust, "_run_by_this_process", set())
    Path("imported").unlink()


def test_a_module_in_the_folder_is_imported_only_when_named(cli, finished):
    Path("disc.c2f/theirs.py").write_text(MODULE)
    SETTINGS.write_text(SETTINGS.read_text() + TABLE.format("theirs"))
    for verb in "correct --list", "export --frame 1 --to a.png", "inspect masks", "cache list":
        cli(verb, ON)
    for verb in (
        "graph status",
        "correct --frame 1 --keep 4,5",
        "graph sweep --set masks.spread=1,2",
    ):
        [line] = cli(verb, ON, status=2).err.splitlines()
        assert "'theirs:level'" in line
        assert "--workflow" in line
    with pytest.raises(c2f.BAD_INPUT, match="have not run here"):
        Session(finished, None, None, 1)
    assert not Path("imported").exists()

    cli("graph run --workflow", SETTINGS, ON)
    assert Path("imported").exists()
    assert "level" in cli("graph status", ON).out


def test_the_users_own_run_is_repeated_after_an_edit_and_a_move(cli, own_run):
    Path("own/mine.py").write_text(f"{MODULE}CHANGED = 1\n")
    Path("disc.c2f").rename("moved")
    assert "code changed" in cli("graph status --out moved", ON).out
    Path("moved/settings.toml").unlink()
    assert c2f.correct("disc.mp4", 1, keep=[(4, 5)], out="moved").report["level"].computed == 2


def test_trust_reaches_neither_another_folder_nor_another_user(cli, own_run, monkeypatch):
    settings = SETTINGS.read_text()
    shutil.copy("own/mine.py", "disc.c2f")
    SETTINGS.write_text(settings.replace("modules = [", 'modules = [".",'))
    cli("graph status", ON, status=2)
    SETTINGS.write_text(settings)
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("another").absolute()))
    cli("graph status", ON, status=2)
    assert not Path("imported").exists()


def test_built_in_stages_open_no_folder_to_imports(cli, finished):
    Path("disc.c2f/optional_library.py").write_text(MODULE)
    SETTINGS.write_text(f'modules = ["."]\n{SETTINGS.read_text()}\n[graph.flow]\nmargin = 2\n')
    cli("graph status", ON)
    with pytest.raises(ImportError):
        import optional_library  # noqa: F401
