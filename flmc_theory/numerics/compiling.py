"""The one way in which the package compiles a function and keeps the machine code between runs."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

_COMPILES = re.compile(rb"(import|from) numba|\.compiling import")


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(**options)`, free of the GIL, and cached on disk wherever there is a place to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        # Numba watches only the function's own file, but builds in the functions and constants of others.
        # It names the cache file after the function, so a new name is a new cache.
        function.__qualname__ += f"_{_version_of_compiled_sources()}"
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # Numba found no folder that it may write to
            return njit(function, nogil=True, **options)

    return decorate


def compiled_sources() -> dict[Path, bytes]:
    """The files that compile anything. Compiled code may take functions and constants only from these."""
    sources = {path: path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))}
    return {path: text for path, text in sources.items() if _COMPILES.search(text)}


@cache
def _version_of_compiled_sources() -> str:
    return hashlib.sha256(b"\0".join(compiled_sources().values())).hexdigest()[:12]
