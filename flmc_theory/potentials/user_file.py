"""FILE.py:OBJECT: a potential, or a function of `dim` that returns one, from the user's own code."""

import copy
import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from flmc_theory.checks import InputError
from flmc_theory.potentials.fingerprint import is_installed
from flmc_theory.potentials.potential import Potential


def load_from_file(spec: str, folder: Path, dim: int | None, params: dict[str, Any]) -> Potential:
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py") or not name.isidentifier():
        raise InputError(f"potential must name a file and an object in it, as FILE.py:OBJECT; got {spec!r}")
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"potential file {str(path)!r} does not exist")
    label = f"{path.name}:{name}"
    with _as_input_error(path.name), _importing_from(path.parent) as helpers:
        # The module stays out of sys.modules, so cloudpickle sends its functions whole.
        module = ModuleType(f"flmc_potential_{path.stem}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module  # dataclasses look their module up while it runs
        _FromSource(module.__name__, str(path)).exec_module(module)
        found = getattr(module, name, None)
        if found is None:
            offered = [key for key, value in vars(module).items() if isinstance(value, Potential)]
            hint = f"; its potentials are {', '.join(offered)}" if offered else ""
            raise InputError(f"{path.name} defines no {name!r}{hint}")
        potential = _built(found, label, dim, params)
    sources = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in helpers)
    takes_dim = callable(found) and _dim_parameter(found) is not None
    resize = partial(_built, found, label, params=params) if takes_dim else potential.resize
    return _labelled(potential, label, sources, resize)


def _dim_parameter(build: Callable[..., Any]) -> inspect.Parameter | None:
    parameters = inspect.signature(build).parameters
    return next((parameters[name] for name in ("dim", "d") if name in parameters), None)


def _built(found: Any, label: str, dim: int | None, params: dict[str, Any]) -> Potential:
    if callable(found):
        size = _dim_parameter(found)
        needs_dim = size is not None and (dim is not None or size.default is size.empty)
        arguments = params | ({size.name: dim or 1} if size and needs_dim else {})
        try:
            inspect.signature(found).bind(**arguments)
        except TypeError as error:
            raise InputError(
                f"{label} must be a Potential, or a function of dim that returns one: {error}"
            ) from None
        with _as_input_error(label):
            found = found(**arguments)
    elif params:
        raise InputError(f"{label} is not a function, so it takes no parameters; got {', '.join(params)}")
    if not isinstance(found, Potential):
        raise InputError(
            f"{label} must be a Potential, or a function of dim that returns one; got {type(found).__name__}"
        )
    return found.with_dim(dim or found.dim)


def _labelled(
    potential: Potential,
    label: str,
    sources: list[str],
    resize: Callable[[int], Potential] | None,
    dim: int | None = None,
) -> Potential:
    """A copy that carries the file's name and digests, and hands them on to other dimensions."""
    if dim is not None and resize is not None:
        potential = resize(dim)
    labelled = copy.copy(potential)
    labelled.name = label if potential.name == "custom" else potential.name
    labelled.source = (potential.source, sources)
    labelled.resize = resize and partial(_labelled, potential, label, sources, resize)
    if potential.dim == 1:
        labelled.factors = (labelled,)
    return labelled


class _FromSource(SourceFileLoader):
    """Skips cached bytecode, which misses an edit of equal length made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


@contextmanager
def _importing_from(folder: Path) -> Iterator[list[Path]]:
    """Let the file import its neighbours, and list their files. They are forgotten afterwards, so that
    an edit is read at the next load, and so that they too are pickled whole."""
    before, files = set(sys.modules), list[Path]()
    sys.path.insert(0, str(folder))
    sys.path_importer_cache[str(folder)] = FileFinder(str(folder), (_FromSource, [".py"]))
    try:
        yield files
    finally:
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        for name in set(sys.modules) - before:
            module = sys.modules[name]
            file = getattr(module, "__file__", None)
            if file and file.endswith(".py") and not is_installed(module):
                files.append(Path(file))
                del sys.modules[name]


@contextmanager
def _as_input_error(label: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if label in frame.filename]
        line = f" at line {frames[-1].lineno}" if frames else ""
        cause = " ".join(str(error).split())
        raise InputError(f"{label} raised {type(error).__name__}{line}: {cause}") from error
