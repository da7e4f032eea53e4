"""Pickles that hold the user's own code as it is in memory, and an installed library's by name.

A worker that imported the user's modules could find no file, or one that has been edited since, and would
miss any global that was set after the import.
"""

import io
import sys
import sysconfig
from functools import cached_property, lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = (Path(__file__).resolve().parents[1], Path(sysconfig.get_path("stdlib")).resolve())


def is_installed(module_name: str) -> bool:
    """Whether a module has been imported from Python, an installed library or this package."""
    module = sys.modules.get(module_name)
    if module is None or module_name == "__main__":
        return False
    file = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    return file is None or _is_in_a_library(file)


@lru_cache
def _is_in_a_library(file: str) -> bool:
    folders = Path(file).resolve().parents
    return any(
        folder in _INSTALLED or folder.name in ("site-packages", "dist-packages") for folder in folders
    )


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


class OwnCodePickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # The first would pickle as a bare name, and the second holds a lock.
        if type(thing) is type(_is_in_a_library) and not is_installed(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if type(thing) is cached_property:
            return cached_property, (thing.func,), {"attrname": thing.attrname}
        if not isinstance(thing, FunctionType | type | ModuleType):
            return NotImplemented
        is_module = isinstance(thing, ModuleType)
        name = thing.__name__ if is_module else thing.__module__
        reduce = self.dispatch_table[ModuleType] if is_module else super().reducer_override
        is_source = str(getattr(sys.modules.get(name), "__file__", "")).endswith(".py")
        if not is_source or is_installed(name) or name in cloudpickle.list_registry_pickle_by_value():
            return reduce(thing)
        cloudpickle.register_pickle_by_value(sys.modules[name])
        try:
            return reduce(thing)
        finally:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])


def pack(thing: Any) -> bytes:
    OwnCodePickler(message := io.BytesIO()).dump(thing)
    return message.getvalue()
