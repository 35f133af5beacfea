"""Read a workflow file, without importing any of the code that it names."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict

from c2f.stages.contract.parameters import Parameters
from c2f.workflows.errors import WorkflowError, unknown
from c2f.workflows.stage import is_built_in, validated

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("*.toml"))}

type Tables = Mapping[str, Mapping[str, Any]]


class Header(Parameters):
    """The keys of a workflow file that are not sections of parameters."""

    model_config = ConfigDict(strict=True)

    extends: str = "default"
    modules: list[str] = ["."]  # noqa: RUF012
    """Folders to import stages from, relative to the file."""
    without: list[str] = []  # noqa: RUF012
    """Inherited stages to leave out."""
    graph: dict[str, dict[str, Any]] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Document:
    path: Path
    header: Header
    sections: Tables
    """The parameters of each stage."""
    strays: tuple[str, ...]
    """The keys that belong neither to the header nor to a stage."""

    @classmethod
    def read(cls, path: Path) -> Self:
        with blaming(path):
            try:
                content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except OSError as error:
                raise WorkflowError(f"{error.strerror}. Check the path.") from error
            except ValueError as error:
                raise WorkflowError(f"Not TOML in UTF-8: {error}. Correct it.") from error
        return cls.of(content, path)

    @classmethod
    def of(cls, content: Mapping[str, Any], path: Path) -> Self:
        """The document that a file at `path` would be, if it had this content."""
        own = {key: value for key, value in content.items() if key in Header.model_fields}
        sections = {k: v for k, v in content.items() if isinstance(v, dict) and k != "graph"}
        strays = []
        for key in sorted(content.keys() - sections.keys() - own.keys()):
            name, dot, parameter = key.partition(".")
            if dot:
                sections.setdefault(name, {})[parameter] = content[key]
            else:
                strays.append(key)
        with blaming(path):
            header = validated(Header, own, "workflow")
            if header.extends not in BUILT_IN:
                raise unknown("workflow to extend", header.extends, BUILT_IN)
        return cls(path, header, sections, tuple(strays))

    @property
    def folder(self) -> Path:
        """What the paths in the file are relative to."""
        return self.path.absolute().parent

    @property
    def functions(self) -> list[str]:
        """Every `module:function` that it names."""
        return [str(each["function"]) for each in self.header.graph.values() if "function" in each]

    @property
    def modules(self) -> tuple[str, ...]:
        """The folders to import from. If it names only c2f's own functions, there are none."""
        if all(map(is_built_in, self.functions)):
            return ()
        return tuple(str((self.folder / entry).resolve()) for entry in self.header.modules)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put a file's name before the message of a WorkflowError."""
    try:
        yield
    except WorkflowError as error:
        raise WorkflowError(f"{path}: {error}") from error
