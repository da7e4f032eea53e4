"""Public names that load on first use."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any


def loader(package: str, modules: Collection[str], homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, for its `modules` and for names whose `homes` are modules within it."""

    def load(name: str) -> Any:
        if name in modules:
            return import_module(f"{package}.{name}")
        if name in homes:
            return getattr(import_module(f"{package}.{homes[name]}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
