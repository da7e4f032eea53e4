"""A digest of what a worker would be sent, less whatever differs from one process to the next.

What cannot be pickled, or can reach beyond its pickle, has no digest and is always computed again.
"""

import dis
import hashlib
import io
import os
import re
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

from flmc_theory.potentials.pickling import OwnCodePickler, is_installed

_BOOKKEEPING = re.compile(r"__(builtins|spec|loader|file|cached|path|doc|slotnames|firstlineno)__|_abc_impl")
# Names through which a function can reach what its code does not show.
_OPAQUE = re.compile(
    r"eval|exec|globals|__import__|import_module|environ|getenv|stdin|subprocess|connect|[pP]?open|read(lines?)?"
    r"|load(txt|mat)?|(open|read|load)_\w+|m(em)?map|(gen)?from_?(file|txt|regex)|\w*File(IO)?|DataSource"
)


def digest(thing: Any) -> str:
    _Describer(description := io.BytesIO()).dump(thing)
    return hashlib.sha256(description.getbuffer()).hexdigest()


class _Describer(OwnCodePickler):
    """Writes a pickle that is never loaded."""

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, set | frozenset):  # whose order depends on the process
            return sorted(map(digest, thing))
        if isinstance(thing, str | os.PathLike) and os.path.isfile(thing) and os.path.getsize(thing):
            with open(thing, "rb") as file:  # f may read it, by any library
                return os.fsencode(thing) + hashlib.file_digest(file, "sha256").digest()
        return ascii(thing) if type(thing) is str else None  # equal strings may or may not be one object

    def reducer_override(self, thing: Any) -> Any:
        recipe = super().reducer_override(thing)
        parts = None if thing is tuple else _essence(thing, recipe)
        # As the state of an object, so that pickle ends any cycle through it.
        return recipe if parts is None else (tuple, (), parts)


def _essence(thing: Any, recipe: Any) -> Any:
    """What counts of `thing`, or None if that is just pickle's `recipe` for it."""
    match thing:
        case ModuleType() if is_installed(thing.__name__):
            return _library(thing.__name__)
        case type() | FunctionType() if recipe is NotImplemented or len(recipe) < 3:  # just a name
            return thing.__qualname__, _library(thing.__module__)
        case type() | ModuleType():
            own = [item for item in vars(thing).items() if not _BOOKKEEPING.fullmatch(item[0])]
            return getattr(thing, "__bases__", None), sorted(own)
        case FunctionType():
            return thing.__code__, recipe[2]  # its defaults, its closure and the globals that it uses
        case CodeType():
            imported = [step.argval for step in dis.get_instructions(thing) if step.opname == "IMPORT_NAME"]
            if any(map(_OPAQUE.fullmatch, thing.co_names)) or not all(map(is_installed, imported)):
                raise ValueError("this code may read what its pickle does not hold")
            names = thing.co_names + thing.co_varnames
            return thing.co_code, thing.co_exceptiontable, *thing.co_consts, *names
    if hasattr(type(thing), "fingerprint") and hasattr(thing, "identity"):  # a Potential, less its caches
        return thing.identity()
    inner = getattr(thing, "__wrapped__", None)
    wraps_own_code = isinstance(inner, FunctionType) and not is_installed(inner.__module__)
    if wraps_own_code and is_installed(type(thing).__module__):
        return type(thing), inner  # the user's function, compiled by Numba or JAX
    return None


def _library(name: str) -> tuple[str, Any]:
    """A module with its version or, if the user compiled it, its file."""
    if is_installed(name):
        return name, str(getattr(sys.modules[name.partition(".")[0]], "__version__", ""))
    return name, sys.modules[name].__file__
