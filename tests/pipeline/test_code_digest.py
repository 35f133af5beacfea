"""Which edits count as a change of a stage's code."""

import importlib
import sys

import pytest

from c2f.pipeline.identity import code
from c2f.pipeline.identity.code import code_digest

FILES = {
    "__init__.py": "",
    "stage.py": "import numba\nfrom . import early\ndef run():\n    from toybox.late import f\n",
    "early.py": "import json\n",
    "late.py": "import toybox.stage\ndef f(): ...\n",
    "other.py": "",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "toybox").mkdir()
    for name, source in FILES.items():
        (tmp_path / "toybox" / name).write_text(source, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.invalidate_caches()
    return tmp_path / "toybox"


@pytest.mark.parametrize("name", ["stage.py", "early.py", "late.py", "other.py"])
def test_only_the_modules_that_a_stage_imports_count(package, name):
    before = code_digest("toybox.stage")
    (package / name).write_text(FILES[name] + "LIMIT = 2\n", encoding="utf-8")
    assert (code_digest("toybox.stage") == before) == (name == "other.py")
    assert "toybox" not in sys.modules


def test_line_endings_do_not_count_but_a_library_version_does(package, monkeypatch):
    before = code_digest("toybox.stage")
    (package / "stage.py").write_text(FILES["stage.py"], encoding="utf-8", newline="\r\n")
    assert code_digest("toybox.stage") == before
    monkeypatch.setattr(code, "_version", lambda library: "0")
    assert code_digest("toybox.stage") != before
