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


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("x = (1,2)", "# A remark.\n\nx = (\n    1,\n    2,\n)  # Another.", True),
        ("x = 1", '"""The module."""\nx = 1\n"""The constant."""', True),
        ("class A:\n def f(): return 1", "class A:\n 'A.'\n def f():\n  'F.'\n  return 1", True),
        ("x = 1", "x = 1.0", False),
        ("x = 'a'", "x = 'b'", False),
        ("if x:\n y()\n z()", "if x:\n y()\nz()", False),
        ("'a'\nx = __doc__", "'b'\nx = __doc__", False),
    ],
)
def test_only_what_python_runs_counts(package, before, after, is_same):
    digests = []
    for source in before, after:
        (package / "early.py").write_text(source, encoding="utf-8")
        digests.append(code_digest("toybox.stage"))
    assert (digests[0] == digests[1]) == is_same
