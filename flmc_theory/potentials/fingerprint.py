"""A digest of everything that a potential's functions depend on, the same in every process.

It follows code, defaults, closures, globals, attributes and the user's own modules. An installed library
counts by its name and version. Whatever cannot be read makes the digest None, never a guess.
"""

import copyreg
import dis
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).resolve().parents[1]
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"}
_BOOKKEEPING |= {"_abc_impl", "__dataclass_fields__", "__dataclass_params__", "__annotations__"}
# Names through which a function can reach what its code does not show.
_OPAQUE = re.compile(
    r"eval|exec|globals|__import__|import_module|environ|getenv|stdin|subprocess|connect|[pP]?open|read(lines?)?"
    r"|load(txt|mat)?|(open|read|load)_\w+|m(em)?map|(gen)?from_?(file|txt|regex)|\w*File(IO)?|DataSource"
)


class _Unreadable(Exception):
    pass


def is_installed(module: ModuleType | None) -> bool:
    """Whether `module` is part of Python, of an installed library or of this package."""
    if module is None or module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if file is None:
        return sys.modules.get(module.__name__) is module
    path = Path(file).resolve()
    in_a_library = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_a_library or path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(_PACKAGE)


def fingerprint_of(thing: Any) -> str | None:
    digest = _Digest()
    try:
        with np.errstate(all="ignore"):
            digest.add(thing)
    except (_Unreadable, RecursionError, OSError):
        return None
    return digest.hash.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.open: list[int] = []  # what is being read, so that a cycle ends
        self.functions: dict[FunctionType, int] = {}

    def add(self, thing: Any) -> None:
        if isinstance(thing, str | Path) and os.path.isfile(thing) and os.path.getsize(thing):
            # f may read this file, by any library
            with open(thing, "rb") as file:
                self.hash.update(hashlib.file_digest(file, "sha256").digest())
        if thing is None or thing is ... or type(thing) in (bool, int, float, complex, str, bytes):
            self.hash.update(f"{thing!r};".encode())
        elif type(thing) is np.ndarray and not thing.dtype.hasobject:
            self.hash.update(f"{thing.dtype}{thing.shape}".encode() + thing.tobytes())
        elif id(thing) in self.open:
            self.add(("cycle", self.open.index(id(thing))))
        else:
            self.open.append(id(thing))
            self.hash.update(f"{type(thing).__name__}(".encode())
            for part in self._parts(thing):
                self.add(part)
            self.hash.update(b")")
            self.open.pop()

    def _parts(self, thing: Any) -> Any:
        from flmc_theory.potentials.potential import Potential

        if type(thing) in (tuple, list):
            return thing
        if type(thing) in (dict, MappingProxyType):
            return thing.items()
        if type(thing) in (set, frozenset):
            return sorted(_required(fingerprint_of(item)) for item in thing)
        match thing:
            case Potential():
                return thing.identity()
            case FunctionType():
                return self._function_parts(thing)
            case CodeType():
                names = thing.co_names, thing.co_varnames, thing.co_freevars
                return thing.co_code, thing.co_consts, names, thing.co_argcount, thing.co_exceptiontable
            case MethodType():
                return thing.__func__, thing.__self__
            case partial():
                return thing.func, thing.args, thing.keywords
            case staticmethod() | classmethod():
                return [thing.__func__]
            case property():
                return [thing.fget]
            case cached_property():
                return [thing.func]
            case ModuleType() if is_installed(thing):
                return _library(thing.__name__)
            case ModuleType():
                return [item for item in sorted(vars(thing).items()) if not item[0].startswith("__")]
            case type() if is_installed(sys.modules.get(thing.__module__)):
                return thing.__qualname__, _library(thing.__module__)
            case type():
                return thing.__bases__, [
                    item for item in sorted(vars(thing).items()) if item[0] not in _BOOKKEEPING
                ]
            case BuiltinFunctionType():
                return thing.__qualname__, thing.__self__
            case np.ufunc() if thing.ntypes and "O" not in thing.types[0]:
                return thing.__name__, getattr(thing, "__module__", None)
        if isinstance(getattr(thing, "py_func", None), FunctionType):  # compiled by Numba
            return [thing.py_func]
        if isinstance(getattr(thing, "__wrapped__", None), FunctionType):  # a cache, or compiled by JAX
            return type(thing), thing.__wrapped__
        return _pickled_parts(thing)

    def _function_parts(self, function: FunctionType) -> Any:
        if function in self.functions:
            return [self.functions[function]]
        self.functions[function] = len(self.functions)
        try:
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
        except ValueError:
            raise _Unreadable from None
        own = [function.__code__, function.__defaults__, function.__kwdefaults__, cells]
        home = function.__globals__.get("__name__", "")
        if is_installed(sys.modules.get(home)):
            return function.__qualname__, _library(home), own if cells else function.__code__
        instructions = list(_instructions(function.__code__))
        if any(_OPAQUE.fullmatch(step.argval) for step in instructions if step.opcode in dis.hasname):
            raise _Unreadable
        for step in instructions:
            if step.opname == "IMPORT_NAME" and not is_installed(sys.modules.get(step.argval)):
                raise _Unreadable
        names = sorted({step.argval for step in instructions if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        scope = function.__globals__
        return own, vars(function), [(name, scope[name]) for name in names if name in scope]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _library(name: str) -> tuple[str, str]:
    return name, str(getattr(sys.modules.get(name.partition(".")[0]), "__version__", ""))


def _required(digest: str | None) -> str:
    if digest is None:
        raise _Unreadable
    return digest


def _pickled_parts(thing: Any) -> Any:
    """Any other object is what pickle would rebuild it from."""
    try:
        reducer = copyreg.dispatch_table.get(type(thing))
        recipe = reducer(thing) if reducer else thing.__reduce_ex__(4)
    except Exception:
        raise _Unreadable from None
    if isinstance(recipe, str):  # pickled by name, which says nothing of its content unless it is a library's
        if not is_installed(sys.modules.get(getattr(thing, "__module__", ""))):
            raise _Unreadable
        return recipe, type(thing)
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
