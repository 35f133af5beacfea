"""Import a user's stages so that the code that runs is the code on disk.

Python alone would keep the first module of a name for good, and trusts bytecode whose source
has the same size and second. Either would cache one code's result under another's digest.
"""

import inspect
import sys
import threading
import time
from collections.abc import Callable, Sequence
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from c2f.workflows.errors import WorkflowError, unknown

CLOCK_SLACK = 2
"""Seconds by which a process's start and a file's time may be rounded."""

lock = threading.RLock()
"""Hold it from `look_in` until the stages are imported and digested."""


class _Loader(SourceFileLoader):
    """Compiles the source each time, and remembers it."""

    source = b""

    def get_code(self, fullname: str) -> CodeType:
        self.source = self.get_data(self.path)
        return compile(self.source, self.path, "exec", dont_inherit=True)


class _Finder:
    """Finds modules in the workflow's folders, unless Python or a library has the name."""

    folders: Sequence[str] = ()
    names: frozenset[str] = frozenset()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if top not in self.names or top in {"c2f", "__main__", *sys.stdlib_module_names}:
            return None
        own, usual = PathFinder.find_spec(top, self.folders), PathFinder.find_spec(top)
        if not own or (usual and (not own.origin or _is_installed(usual.origin or ""))):
            return None
        spec = own if name == top else PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin)
        return spec


_finder = _Finder()


def look_in(folders: Sequence[str]) -> None:
    """Import from these folders from now on. Forget modules that are edited or from elsewhere."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    invalidate_caches()
    _finder.folders = list(folders)
    _finder.names = frozenset(path.stem for each in folders for path in Path(each).glob("*"))
    here, is_outdated = [], False
    for name, module in list(sys.modules.items()):
        if package := _finder.find_spec(name.partition(".")[0]):
            here.append(name)
            places = [*(package.submodule_search_locations or [str(package.origin)])]
            is_outdated |= _is_outdated(module, places)
        elif type(module) is ModuleType and isinstance(module.__loader__, _Loader):
            del sys.modules[name]
    # All of them, because each may hold names that it imported from another.
    for name in here if is_outdated else ():
        del sys.modules[name]


def folder_of(module: ModuleType) -> str | None:
    """Where `look_in` finds a module that is not installed."""
    file = getattr(module, "__file__", None)
    if not file or _is_installed(file) or module.__name__.partition(".")[0] == "c2f":
        return None
    depth = module.__name__.count(".") + hasattr(module, "__path__")
    return str(Path(file).absolute().parents[depth])


def import_function(reference: str) -> Callable[..., object]:
    """The function that `module:function` names."""
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise WorkflowError(f"Cannot import {reference!r}. Write it as module:function.")
    try:
        module = import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise WorkflowError(
            f"Cannot import {reference}: {error}. "
            "Correct it, or put its module beside the workflow file."
        ) from error
    if module_name in sys.stdlib_module_names:
        raise WorkflowError(f"{module_name} is one of Python's own modules. Rename yours.")
    file = Path(getattr(module, "__file__", None) or "")
    if not file.is_file():
        raise WorkflowError(
            f"{reference} has no source file, so c2f could not tell when it changes. "
            "Define it in a .py file."
        )
    if module_name == "__main__" and not hasattr(module, name):
        raise WorkflowError(f"{name} is defined in another script. Move it into a module.")
    if module_name == "__main__" and _written_since_start(file, CLOCK_SLACK):
        raise WorkflowError(f"{file} was edited while it ran. Start it again.")
    function: Callable[..., object] | None = getattr(module, name, None)
    if function is None or not callable(function):
        functions = inspect.getmembers(module, inspect.isfunction)
        raise unknown(f"function of {file}", name, dict(functions))
    return function


def _is_outdated(module: ModuleType, places: Sequence[str]) -> bool:
    """Whether a loaded module may differ from what importing it from `places` would give."""
    if not getattr(module, "__file__", None):
        return [*getattr(module, "__path__", ())][:1] != places[:1] and "." not in module.__name__
    file = Path(str(module.__file__))
    if not (file.is_file() and any(map(file.is_relative_to, places))):
        return True
    if isinstance(module.__loader__, _Loader):
        return module.__loader__.source != file.read_bytes()
    return _written_since_start(file, -CLOCK_SLACK)


def _written_since_start(file: Path, slack: float) -> bool:
    import psutil

    return bool(psutil.Process().create_time() + slack < file.stat().st_mtime <= time.time())


def _is_installed(file: str) -> bool:
    return bool({"site-packages", "dist-packages"} & set(Path(file).parts))
