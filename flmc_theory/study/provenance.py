"""Which code produced a number."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path

import flmc_theory

PYTHON = ".".join(platform.python_version_tuple()[:2])
NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "POT", "sympy")
OTHER_LIBRARIES = ("pandas", "matplotlib", "seaborn")
PRESENTATION = (
    "theorems",
    "judging",
    "plots",
    "report",
    "cli",
)  # folders that cannot change a point's numbers


def versions() -> dict[str, str]:
    own = {"flmc-theory": flmc_theory.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in (*NUMERICAL_LIBRARIES, *OTHER_LIBRARIES)}


@cache
def numerical_code() -> dict[str, str]:
    """A hash of the package's source, and the versions of Python and of the numerical libraries."""
    root = Path(flmc_theory.__file__).parent
    source = hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if name.split("/")[0] not in PRESENTATION:
            source.update(f"{name}\0{(root / name).read_text(encoding='utf-8')}\0".encode())
    own = {"Python": PYTHON, "flmc-theory": source.hexdigest()[:16]}
    return own | {name: version(name) for name in NUMERICAL_LIBRARIES}
