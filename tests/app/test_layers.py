"""Imports go one way, and only the storage package touches the files of a cache."""

import ast
import io
import os
import traceback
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


def test_only_one_module_knows_the_clip_length():
    for folder in "app", *MAY_IMPORT:
        assert "c2f.pipeline.clips.LENGTH" not in {name for _, name in imports(folder)}


@pytest.mark.parametrize(
    "command",
    [
        "graph run --force masks",
        "graph status",
        "cache list",
        "cache prune",
        "inspect masks --frame 3",
    ],
)
def test_only_the_storage_package_touches_the_cache(cli, finished, monkeypatch, command):
    inside, callers = f"cache.zarr{os.sep}", []

    def watched(function):
        def call(*arguments, **options):
            if arguments and inside in str(arguments[0]):
                files = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(None)]
                is_storage = any(file.parent.match("pipeline/storage") for file in files)
                # An array that storage has opened is read on Zarr's own threads.
                is_storage |= not any(file.is_relative_to(REPOSITORY) for file in files[1:])
                callers.append("storage" if is_storage else f"{function.__name__} {arguments[0]}")
            return function(*arguments, **options)

        return call

    for name in "stat", "scandir", "listdir", "mkdir", "open", "rename", "replace", "unlink":
        monkeypatch.setattr(os, name, watched(getattr(os, name)))
    monkeypatch.setattr(io, "open", watched(io.open))
    cli(command, "--video disc.mp4")
    assert set(callers) == {"storage"}
