"""An exception as one line."""

import sysconfig
import traceback
from importlib.metadata import distribution
from pathlib import Path

from flmc_theory.checks import InputError


def place_in_users_code(error: BaseException) -> str | None:
    """The last "file, line" that the error passed through, outside this package, its libraries and Python."""
    installed = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    installed += [str(Path(__file__).parents[1]), str(distribution("numpy").locate_file(""))]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.suffix == ".py" and not any(file.is_relative_to(folder) for folder in installed):
            return f"{file.name}, line {frame.lineno}"
    return None


def cause(error: BaseException) -> str:
    message = " ".join(str(error).split())
    if isinstance(error, InputError):
        return message
    place = place_in_users_code(error)
    return type(error).__name__ + (f" in {place}" if place else "") + (f": {message}" if message else "")
