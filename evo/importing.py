"""Import plug-in files from remembered source text.

A file's folder is mounted as a private package whose name spells out the folder. So a user's
`fitness.py` shadows nothing, two folders may each have a `helper.py`, and a worker on another
machine can import the same module from text that was sent to it.
"""

import ast
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from evo.locations import BUILTIN, is_builtin, portable

PREFIX = "_evo_plugin_"


@dataclass(eq=False)
class Importer:
    """A finder and loader of one experiment's plug-ins. It reads each file once."""

    sources: dict[str, bytes] = field(default_factory=dict)  # by portable name

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the importer that plug-ins use, and forget the modules of any other."""
        global _current
        with _lock:
            if _current is not self:
                for name in [name for name in list(sys.modules) if name.startswith(PREFIX)]:
                    del sys.modules[name]
                sys.meta_path[sys.meta_path.index(_current)] = self
                _current = self
            yield

    def load(self, file: Path) -> ModuleType:
        """Import a file, and read each neighbour that it may import later."""
        if is_builtin(name := portable(file)):  # they import across subjects; workers have them
            root, *parts = Path(name).with_suffix("").parts
            return importlib.import_module(".".join([_package(root), *parts]))
        module = f"{_package(str(file.parent))}.{file.stem}"
        _NeighbourScan(self).import_hook(module)
        return importlib.import_module(module)

    def code(self, spec: ModuleSpec) -> CodeType:
        """A module's code, in which `import helper` is relative if helper.py is a neighbour."""
        file = Path(str(spec.origin))
        if portable(file) not in self.sources:
            self.sources[portable(file)] = file.read_bytes()
        source = self.sources[portable(file)]
        if is_builtin(portable(file)):
            return compile(source, file, "exec")
        tree = _RelativeImports(lambda name: self._level(spec, name)).visit(ast.parse(source, file))
        return compile(ast.fix_missing_locations(tree), file, "exec")

    def _level(self, importing: ModuleSpec, name: str) -> int:
        """The dots of a relative import that finds `name` in a module's folder or above, or 0."""
        packages = str(importing.parent).split(".")
        for level in range(1, len(packages) + 1):
            found = self.find_spec(".".join([*packages[: len(packages) + 1 - level], name]))
            if found and name != "evo" and (found.name != importing.name or level > 1):
                # As in Python itself, a bare folder yields to an installed package of its name.
                return level if found.origin or not _is_installed(name) else 0
        return 0

    # The protocols of `sys.meta_path`

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not fullname.startswith(PREFIX):
            return None
        loader: Any = self  # importlib's base classes cost more to import than all the rest
        package, *parts = fullname.split(".")
        stem = BUILTIN.joinpath(bytes.fromhex(package.removeprefix(PREFIX)).decode(), *parts)
        for file in (Path(f"{stem}.py"), stem / "__init__.py") if parts else ():
            if portable(file) in self.sources or file.is_file():
                is_package = file.parent == stem
                return ModuleSpec(fullname, loader, origin=str(file), is_package=is_package)
        if stem.is_dir() or any((BUILTIN / name).is_relative_to(stem) for name in self.sources):
            return ModuleSpec(fullname, loader, is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__ and module.__spec__.origin:
            module.__file__ = module.__spec__.origin
            exec(self.code(module.__spec__), vars(module))


class _RelativeImports(ast.NodeTransformer):
    """Turns `import helper` into `from . import helper`, for each name that has a `level`."""

    def __init__(self, level: Callable[[str], int]) -> None:
        self._level = level

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        node.level = node.level or self._level(str(node.module).partition(".")[0])
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for alias in node.names:
            top, (parent, _, last) = alias.name.partition(".")[0], alias.name.rpartition(".")
            if not (level := self._level(top)):
                statements.append(ast.Import([alias]))
                continue
            statements.append(
                ast.ImportFrom(parent or None, [ast.alias(last, alias.asname or top)], level)
            )
            if parent and not alias.asname:  # `import a.b` loads b, but binds a
                statements.append(ast.ImportFrom(None, [ast.alias(top)], level))
        return [ast.copy_location(statement, node) for statement in statements]


class _NeighbourScan(ModuleFinder):
    """Has an importer read every plug-in module that one imports, even inside its functions."""

    def __init__(self, importer: Importer) -> None:
        super().__init__(path=[])
        self._importer = importer

    def import_module(self, partname: str, fqname: str, parent: Any) -> Any:
        if fqname not in self.modules and (spec := self._importer.find_spec(fqname)):
            module: Any = self.add_module(fqname)
            module.__path__ = None if spec.submodule_search_locations is None else [""]
            with suppress(ImportError):  # a relative import that climbs too high fails when run
                if spec.origin:
                    self.scan_code(self._importer.code(spec), module)
        return self.modules.get(fqname)


def _is_installed(name: str) -> bool:
    spec = PathFinder.find_spec(name)
    return name in sys.stdlib_module_names or bool(spec and spec.origin)


def _package(folder: str) -> str:
    return PREFIX + folder.encode().hex()


def load(file: Path) -> ModuleType:
    """Import a plug-in file with the importer that was last active."""
    with _lock:
        return _current.load(file)


_lock = threading.RLock()
_current = Importer()
sys.meta_path.insert(0, _current)
