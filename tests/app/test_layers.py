"""Imports go one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
MAY_IMPORT = {
    "media": {"media"},
    "pipeline": {"pipeline"},
    "stages": {"stages"},
    "workflows": {"workflows", "media", "pipeline", "stages"},
}
MUST_NOT_KNOW = {
    "media": {"dask", "zarr"},
    "pipeline": {"av", "cv2"},
    "stages": {"av", "dask", "distributed", "zarr"},
    "workflows": {"typer", "rich"},
}


def imports(folder):
    for file in (REPOSITORY / folder).rglob("*.py"):
        package = ".".join(["c2f", *file.parent.relative_to(REPOSITORY).parts])
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((file, f"{module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_layer_imports_only_those_below(folder):
    for file, name in imports(folder):
        top, second, *_ = *name.split("."), None
        assert top not in MUST_NOT_KNOW[folder], f"{file} imports {name}"
        assert top != "c2f" or second in MAY_IMPORT[folder], f"{file} imports {name}"


def test_only_the_command_line_imports_the_command_line():
    users = {file.parent.name for file, name in imports("app") if name.startswith("c2f.cli")}
    assert users == {"cli"}
