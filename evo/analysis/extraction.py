"""Lift a control law out of its plug-in, as source text that needs only NumPy.

It takes what the law refers to, by name, and nothing else: functions and classes as their source,
and data as literals of their present values.
"""

import ast
import importlib
import inspect
import math
import symtable
import sys
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

import numpy as np

ALLOWED = {"numpy", *sys.stdlib_module_names}


class NotPortable(Exception):
    """The law needs something that a plain file cannot hold. The message says what."""


class Extraction:
    """Top-level definitions, each after those that it needs."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.imports: set[str] = set()
        self.definitions: list[str] = []
        self._values: dict[str, Any] = dict.fromkeys(reserved, NotImplemented)

    def law(self, name: str, owner: Any, methods: list[str]) -> None:
        """Define a class `name`, whose instances have these methods of a module or an object."""
        members: dict[str, str] = {}
        waiting = list(methods)
        while waiting:
            if (key := waiting.pop(0)) in members:
                continue
            value = getattr(owner, key, NotImplemented)
            if value is NotImplemented:
                continue  # the law itself assigns it
            if inspect.ismethod(value) and value.__self__ is owner:
                tree = self._function(value.__func__)
                tree.name, tree.decorator_list = key, []
                members[key] = ast.unparse(tree)
                waiting += _attributes(tree, tree.args.args[0].arg)
            elif callable(value):
                members[key] = f"{key} = staticmethod({self.define(key, value)})"
            else:
                members[key] = f"{key} = {literal(value, f'self.{key}')}"
        body = sorted(members.values(), key=lambda text: text.startswith("def "))
        text = "\n".join(f"\n{part}" if part.startswith("def ") else part for part in body)
        self.definitions.append(f"class {name}:\n{textwrap.indent(text.strip(), '    ')}")

    def define(self, name: str, value: Any) -> str:
        """Give `value` a top-level name and return it. That is `name`, unless it is taken."""
        while self._values.get(name, value) is not value:
            name += "_"
        if name in self._values:
            return name
        self._values[name] = value
        if not (inspect.ismodule(value) or callable(value)) or _is_own_object(value):
            self.definitions.append(f"{name} = {literal(value, name)}")
        elif (home := _home(value)).partition(".")[0] in ALLOWED:
            is_module = inspect.ismodule(value)
            line = f"import {home}" if is_module else f"from {home} import {value.__name__}"
            self.imports.add(line if line.endswith(f" {name}") else f"{line} as {name}")
        elif inspect.ismodule(value) or _is_installed(home):
            raise NotPortable(f"it uses {name} from {home.partition('.')[0]}, which is not NumPy")
        else:
            tree = self._function(value)
            tree.name = name
            self.definitions.append(ast.unparse(tree))
        return name

    def _function(self, function: Any) -> Any:
        """The tree of a function or class without annotations, once all that it uses is defined."""
        inner = inspect.unwrap(function)
        if inspect.isfunction(inner) and inner.__closure__:
            used = "super()" if "__class__" in inner.__code__.co_freevars else "an outer variable"
            raise NotPortable(f"{inner.__name__}() uses {used}. Write the law out in one place")
        scope, tree = _scope(inner), _parse(inner)
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            elif isinstance(node, ast.AnnAssign):
                node.annotation = ast.Name("object")
            if others := _imported(node) - ALLOWED:
                raise NotPortable(f"{inner.__name__}() imports {min(others)} inside itself")
        names = _global_names(symtable.symtable(ast.unparse(tree), "<law>", "exec"))
        return _Linker(self, {name: scope[name] for name in names if name in scope}).visit(tree)


class _Linker(ast.NodeTransformer):
    """Defines each global that some code uses, and points the code at that definition."""

    def __init__(self, extraction: Extraction, scope: Mapping[str, Any]) -> None:
        self._extraction, self._scope = extraction, scope

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if node.id in self._scope:
            node.id = self._extraction.define(node.id, self._scope[node.id])
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`helper.name` becomes `helper_name`, where `helper` is a neighbouring file."""
        first, *rest = ast.unparse(node).split(".")
        value = self._scope.get(first)
        for part in rest:
            if not isinstance(value, ModuleType) or _is_installed(value.__name__):
                return self.generic_visit(node)
            value = getattr(value, part, None) if part.isidentifier() else None
        return ast.Name(self._extraction.define("_".join([first, *rest]), value))


def literal(value: Any, name: str) -> str:
    """Python that rebuilds plain data exactly. `name` is for the message if it is not plain."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufcU":
        kind = "str" if value.dtype.kind == "U" else value.dtype.name
        array = f"np.array({literal(value.tolist(), name)}, {kind!r})"
        return array if value.size else f"{array}.reshape({value.shape})"
    if isinstance(value, np.generic):
        return literal(value.item(), name)
    if isinstance(value, float) and not math.isfinite(value):
        return f"float({str(value)!r})"
    if value is None or type(value) in (bool, int, float, complex, str, bytes, range, slice):
        return repr(value)
    if type(value) is dict:
        return (
            f"{{{', '.join(f'{literal(k, name)}: {literal(v, name)}' for k, v in value.items())}}}"
        )
    if type(value) in (list, tuple, set, frozenset):
        items = f"[{', '.join(literal(item, name) for item in value)}]"
        return items if type(value) is list else f"{type(value).__name__}({items})"
    raise NotPortable(f"it uses {name}, which holds a {type(value).__name__} and not plain data")


def _parse(code: Any) -> ast.FunctionDef | ast.ClassDef:
    """The definition of a function or class, wherever in its file it stands."""
    with suppress(OSError, TypeError, SyntaxError):
        text = inspect.getsource(code)
        tree: Any = ast.parse(f"if True:\n{text}").body[0] if text[0].isspace() else ast.parse(text)
        if code.__name__ == getattr(tree.body[0], "name", None):
            return tree.body[0]
    raise NotPortable(f"{code.__name__} has no source of its own. Write it as a def in a file")


def _imported(node: ast.AST) -> set[str]:
    """The top-level packages that a statement imports."""
    if isinstance(node, ast.Import):
        return {alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, ast.ImportFrom):
        return {"a neighbour" if node.level else (node.module or "").partition(".")[0]}
    return set()


def _scope(code: Any) -> Mapping[str, Any]:
    """The globals of a function, or of the module that defines a class."""
    if inspect.isfunction(code):
        return code.__globals__
    return vars(importlib.import_module(code.__module__))


def _global_names(table: symtable.SymbolTable) -> list[str]:
    own = [s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()]
    return own + [name for inner in table.get_children() for name in _global_names(inner)]


def _attributes(tree: ast.AST, owner: str) -> list[str]:
    """Each NAME in `owner.NAME`."""
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return [node.attr for node in found if getattr(node.value, "id", None) == owner]


def _is_own_object(value: Any) -> bool:
    """Whether something callable is an object with data in it, and not plain code."""
    is_code = inspect.isfunction(value) or inspect.isclass(value) or inspect.ismodule(value)
    return inspect.ismethod(value) or not (is_code or hasattr(value, "__name__"))


def _home(code: Any) -> str:
    """The module that defines a function or class, or a module's own name."""
    if isinstance(code, np.ufunc):  # these do not say
        return "numpy" if getattr(np, code.__name__, None) is code else "scipy.special"
    return str(code.__name__ if inspect.ismodule(code) else code.__module__)


def _is_installed(module: Any) -> bool:
    top = str(module).partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in ("evo", *ALLOWED) or "-packages" in file
