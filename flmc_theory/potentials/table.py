"""Numeric columns from a CSV file as people save it. What is ambiguous is refused, with its line."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from flmc_theory import checks
from flmc_theory.checks import InputError

MOST_BYTES = 200 * 2**20
_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_WITHIN = 50  # rows with text
_ROW_NUMBERS = re.compile(r"|unnamed: 0")  # how R and pandas head a column of row labels
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "’": "'"})

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_columns(path: Path, target: str, features: Sequence[str] | None = None) -> pd.DataFrame:
    """The column `target`, then `features` or all the others. Names match whatever their letter case."""
    try:
        return _read(_text(path), target, features)
    except (InputError, csv.Error) as error:
        raise InputError(f"data file {path.name}: {error}") from None


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"it may have {MOST_BYTES // 2**20} MB; got {path.stat().st_size / 2**20:.0f} MB"
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {str(path)!r}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None


def _key(name: str) -> str:
    return " ".join(str(name).replace("_", " ").split()).casefold()


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        # A comment is "# " and text. "#DIV/0!" and "#N/A" are bad values, whose rows must not vanish.
        if "".join(cells).strip() and not re.match(r"#(\s|$)", cells[0]):
            yield reader.line_num, cells


def _header(text: str, target: str) -> tuple[str, Row]:
    """The separator and the header: the last row to name the target before the numbers start."""
    text = text[: 2**20]
    tops = {separator: list(islice(_rows(text, separator), _HEADER_WITHIN)) for separator in _SEPARATORS}
    for separator, rows in tops.items():
        naming = [place for place, (_, cells) in enumerate(rows) if _key(target) in map(_key, cells)]
        for place in naming:
            header, following = rows[place][1], rows[place + 1 : place + 2]
            column = list(map(_key, header)).index(_key(target))
            cell = "".join(cell for _, cells in following for cell in cells[column : column + 1])
            if separator == " " and not (following and len(following[0][1]) >= len(header)):
                continue  # a title that mentions the target
            if place == naming[-1] or re.search(r"\d", cell):
                return separator, rows[place]
    candidates = [cells for separator in _SEPARATORS[:-1] for _, cells in tops[separator][:10]]
    if not candidates:
        raise InputError("it is empty")
    names = [
        name.strip() for name in max(candidates, key=lambda cells: sum(map(bool, cells))) if name.strip()
    ]
    if not any(re.search(r"[^\d\s.,eE+-]", name) for name in names):
        raise InputError(f"it needs a header row that names the columns, with {target!r} among them")
    checks.choice("target", target, [name[:40] for name in names[:30]])
    raise InputError(f"no row near the top names the column {target!r}")


def _read(text: str, target: str, features: Sequence[str] | None) -> pd.DataFrame:
    separator, (header_line, header) = _header(text, target)
    names, keys = [" ".join(name.split()) for name in header], list(map(_key, header))
    lines, records = [], []
    for line, cells in _rows(text, separator):
        if line <= header_line or (_key(cells[0]) == keys[0] and list(map(_key, cells)) == keys):
            continue
        if "".join(cells[len(names) :]).strip():
            raise InputError(f"line {line} has {len(cells)} cells, and the header has {len(names)}")
        if _SUMMARY.fullmatch(cells[0].strip(" :")):
            raise InputError(f"line {line} is a summary ({cells[0]!r}) and not data; delete it")
        lines.append(line)
        records.append(cells[: len(names)] + [""] * (len(names) - len(cells)))
    if not records:
        raise InputError(f"it has no rows under the header in line {header_line}")
    table = pd.DataFrame(records, index=lines, dtype=object)

    def place(role: str, name: str) -> int:
        if _key(name) not in keys:
            checks.choice(role, name, filter(None, names))
        if keys.count(_key(name)) > 1:
            raise InputError(f"two columns are named {name!r}; rename one")
        return keys.index(_key(name))

    wanted = place("target", target)
    if features is None:
        for column, key in enumerate(keys):
            if not key and column > 0 and "".join(table[column]).strip():
                raise InputError(f"column {column + 1} has values but no name in line {header_line}")
        features = [
            name for name in names if not _ROW_NUMBERS.fullmatch(_key(name)) and name != names[wanted]
        ]
    columns = [wanted, *(place("a feature", name) for name in features)]
    if len(set(columns)) < len(columns):
        raise InputError("features must name each column once, and not the target")
    return pd.DataFrame(
        {names[column]: _numbers(table[column], names[column], separator) for column in columns}
    )


def _numbers(cells: pd.Series, name: str, separator: str) -> np.ndarray:
    try:
        values = cells.to_numpy().astype(float)
    except ValueError:
        cells = cells.str.translate(_TYPOGRAPHY).str.strip()
        values = np.array([_number(cell) for cell in _with_decimal_points(cells, name)])
    else:
        if separator == ";" and any("." in cell for cell in cells):
            _refuse_points_between_thousands(cells.str.strip(), name)
    if not np.isfinite(values).all():
        line = cells.index[np.argmin(np.isfinite(values))]
        if np.isfinite(values).any():
            found = f"{cells[line][:40]!r}, which is not a finite number" if cells[line] else "no value"
            raise InputError(f"line {line}, column {name!r} has {found}; correct it or delete the row")
        raise InputError(
            f"column {name!r} holds no plain numbers (line {line} has {cells[line][:40]!r}); convert it, "
            "or list the columns to use in the parameter features, as in features=a,b"
        )
    return values


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _refuse_points_between_thousands(cells: pd.Series, name: str) -> None:
    """Where semicolons separate cells, 1.234 may be above a thousand, unless another cell settles it."""
    if cells.str.fullmatch(r"[+-]?(\d{1,3}|[1-9]\d{0,2}\.\d{3})").all():
        line = cells.index[cells.str.contains(".", regex=False).argmax()]
        raise InputError(
            f"line {line}, column {name!r}: in {cells[line]!r} the point may mark decimals or thousands; "
            "save the file with commas between cells and no thousands marks"
        )


def _with_decimal_points(cells: pd.Series, name: str) -> pd.Series:
    """The column in the one convention that fits all of its numbers."""
    grouped = cells.str.fullmatch(r"[+-]?[1-9]\d{0,2}([ ']\d{3})+([.,]\d+)?")
    cells = cells.mask(grouped, cells.str.replace(r"[ ']", "", regex=True))
    numeric = cells[cells.str.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?")]
    if not numeric.str.contains(",").any():
        return cells
    fitting = [
        (decimal, thousands)
        for decimal, thousands in (".,", ",.")
        if numeric.str.fullmatch(
            rf"[+-]?(\d*|[1-9]\d{{0,2}}(\{thousands}\d{{3}})+)(\{decimal}\d*)?([eE][+-]?\d+)?"
        ).all()
    ]
    if len(fitting) != 1:
        line = numeric.index[numeric.str.contains(",").argmax()]
        raise InputError(
            f"line {line}, column {name!r}: in {cells[line]!r} the comma may mark decimals or thousands; "
            "write the whole column with decimal points and no thousands marks"
        )
    decimal, thousands = fitting[0]
    return cells.str.replace(thousands, "", regex=False).str.replace(decimal, ".", regex=False)
