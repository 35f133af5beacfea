"""Identify the code behind a function by reading its source, without importing anything."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name
from itertools import filterfalse
from pathlib import Path

from c2f.pipeline.identity.digests import digest

# Asking importlib which distribution holds a package takes a third of a second.
DISTRIBUTIONS = {"cv2": "opencv-python-headless", "sklearn": "scikit-learn", "PIL": "pillow"}

_read_when_loaded: dict[str, tuple[ModuleSpec, str]] = {}


def code_digest(*modules: str) -> str:
    """Digest the modules, the project's modules that they import, and their libraries' versions.

    Comments, docstrings and layout do not count. Imports inside functions do.
    A library is an installed package other than the modules' own.
    """
    own_packages = {"c2f", *(module.partition(".")[0] for module in modules)}
    parts: dict[str, str] = {}
    pending = list(modules)
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if name in parts or (package in sys.stdlib_module_names and package not in own_packages):
            continue
        if package not in own_packages and _is_installed(package):
            parts[package] = _version(package)
        elif (spec := _find(name)) and spec.origin and spec.origin.endswith(".py"):
            parts[name], imports = _parsed(_source(name, spec), spec.parent or "")
            # c2f/__init__.py imports the whole API for type checkers only.
            pending += () if name == "c2f" else imports
    return digest(parts)


@cache
def own_code_digest(*modules: str) -> str:
    """Digest some of c2f's modules alone, without what they import."""
    specs = {name: spec for name in modules if (spec := _find(name))}
    return digest([_parsed(_source(n, specs[n]), specs[n].parent or "")[0] for n in modules])


def _source(name: str, spec: ModuleSpec) -> str:
    """The text of the code that runs: an edit to a loaded module counts once it is reloaded."""
    known_spec, source = _read_when_loaded.get(name, (None, ""))
    if known_spec is not spec:
        source = Path(str(spec.origin)).read_text(encoding="utf-8-sig", errors="backslashreplace")
        _read_when_loaded[name] = spec, source
    return source


def _find(name: str) -> ModuleSpec | None:
    """Where a module is. Unlike `importlib.util.find_spec`, this imports no parent package."""
    if module := sys.modules.get(name):
        return module.__spec__ or ModuleSpec(name, None, origin=getattr(module, "__file__", None))
    parent, folders = name.rpartition(".")[0], None
    if parent:
        package = _find(parent)
        if not (package and (folders := package.submodule_search_locations)):
            return None
    return next(filter(None, (finder.find_spec(name, folders) for finder in sys.meta_path)), None)


@cache
def _parsed(source: str, package: str) -> tuple[str, tuple[str, ...]]:
    """A digest of a module's syntax tree, and the names that it imports."""
    tree = ast.parse(source)
    if "__doc__" not in source:  # Code that reads its docstrings depends on them.
        for block in tree, *_statements(tree):
            if isinstance(body := getattr(block, "body", None), list):
                body[:] = filterfalse(_is_docstring, body)
    return digest(ast.dump(tree)), _imports(tree, package)


def _is_docstring(statement: ast.AST) -> bool:
    """Any string on its own counts, such as one below a constant."""
    match statement:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def _imports(tree: ast.Module, package: str) -> tuple[str, ...]:
    """Every name that a module imports and that could be a module too."""
    names = []
    for statement in _statements(tree):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in statement.names)]
    return tuple(names)


def _statements(block: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but quicker, because it does not enter expressions."""
    for part in "body", "orelse", "finalbody", "handlers", "cases":
        for statement in getattr(block, part, ()):
            yield statement
            yield from _statements(statement)


@cache
def _is_installed(package: str) -> bool:
    spec = _find(package)
    return bool(spec and {"site-packages", "dist-packages"} & set(Path(spec.origin or "").parts))


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        owners = metadata.packages_distributions().get(package, [])
        return " ".join(metadata.version(owner) for owner in owners)
