"""Numeric columns from a CSV file as people save it. What is ambiguous is refused, with its line."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from flmc_theory import checks
from flmc_theory.checks import InputError

MOST_BYTES = 200 * 2**20
_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_WITHIN = 50  # rows with text
_WIDEST = 2_000  # columns
# How R and pandas head a column of row labels; and how people do, where distinct whole numbers confirm it.
_ROW_LABELS = re.compile(r"|unnamed: 0(\.\d+)?|row[ .]?names?|\.\.\.1|index level 0")
_MAYBE_ROW_LABELS = re.compile(
    r"#|index|idx|level 0|(\w+[ .])?id|(row|obs|case)([ .]?(no|number|id))?\.?|no\.?"
)
_TRUTHS = {"true": 1.0, "false": 0.0, "t": 1.0, "f": 0.0, "yes": 1.0, "no": 0.0}
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|mean|average", re.IGNORECASE)
# "#DIV/0!" and "#N/A" are bad values, whose rows must not vanish, and "#," heads a column.
_COMMENT = re.compile(r"^ *#( |$)")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "’": "'"})

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_columns(
    path: Path, target: str, features: Sequence[str] | None = None, most_features: int = _WIDEST
) -> pd.DataFrame:
    """The column `target`, then `features` or all the others. Names match whatever their letter case."""
    try:
        return _read(_text(path), target, features, most_features)
    except (InputError, csv.Error) as error:
        said = str(error)
        if len(said) > 1600:  # a name or a cell may be a whole page
            said = f"{said[:200]}…{said[-200:]}"
        raise InputError(f"data file {path.name}: {said}") from None


def _text(path: Path) -> str:
    try:
        with checks.refusing(f"cannot read {str(path)!r}:", OSError):
            if (size := path.stat().st_size) > MOST_BYTES:
                raise InputError(f"it may have {MOST_BYTES // 2**20} MB; got {size / 2**20:.0f} MB")
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None


def _name(cell: str) -> str:
    name = " ".join(str(cell).split())
    return name[1:-1].strip() if len(name) > 1 and name[0] == name[-1] == "'" else name


def _key(name: str) -> str:
    return " ".join(_name(name).replace("_", " ").split()).casefold()


def _rows(text: str, separator: str, comments: bool = False) -> Iterator[Row]:
    """Rows with text in them. `comments` keeps those too, without their mark."""
    lines = io.StringIO(text)
    reader = csv.reader(
        (_COMMENT.sub("", line) if comments else "\n" if _COMMENT.match(line) else line for line in lines),
        delimiter=separator,
        skipinitialspace=True,
    )
    for cells in reader:
        if "".join(cells).strip():
            yield reader.line_num, cells


def _header(text: str, target: str) -> tuple[str, Row]:
    """The separator and the header: the last row to name the target before the numbers start.

    If no other row does, it may be a comment, as np.savetxt writes it.
    """
    text, wanted = "".join(islice(io.StringIO(text[: 2**20]), 100 * _HEADER_WITHIN)), _key(target)
    for comments in (False, True):
        tops = {each: list(islice(_rows(text, each, comments), _HEADER_WITHIN)) for each in _SEPARATORS}
        for separator, rows in tops.items():
            naming = [place for place, (_, cells) in enumerate(rows) if wanted in map(_key, cells[:_WIDEST])]
            for place in naming:
                header, following = rows[place][1], rows[place + 1 : place + 2]
                column = list(map(_key, header[:_WIDEST])).index(wanted)
                cell = "".join(cell for _, cells in following for cell in cells[column : column + 1])
                if separator == " " and not (following and len(following[0][1]) >= len(header)):
                    continue  # a title that mentions the target
                if place == naming[-1] or re.search(r"\d", cell):
                    return separator, rows[place]
    candidates = [cells for separator in _SEPARATORS[:-1] for _, cells in tops[separator][:10]]
    if not candidates:
        raise InputError("it is empty")
    widest = max(candidates, key=lambda cells: sum(map(bool, cells)))
    _check_width(widest)
    names = list(filter(None, map(_name, widest)))
    if not any(re.search(r"[^\d\s.,eE+-]", name) for name in names):
        raise InputError(f"it needs a header row that names the columns, with {target!r} among them")
    _refuse_unknown("target", target, names)


def _refuse_unknown(role: str, name: str, names: list[str]) -> NoReturn:
    checks.choice(role, name, [each[:40] for each in names[:30] if each])
    raise InputError(f"no row near the top names the column {name!r}")


def _check_width(header: list[str]) -> None:
    if len(header) > _WIDEST:
        raise InputError(f"it may have {_WIDEST:,} columns; got {len(header):,}")


def _read(text: str, target: str, features: Sequence[str] | None, most_features: int) -> pd.DataFrame:
    separator, (header_line, header) = _header(text, target)
    _check_width(header)
    names, keys = list(map(_name, header)), list(map(_key, header))
    lines, records = [], []
    for line, cells in _rows(text, separator):
        if line <= header_line or (_key(cells[0]) == keys[0] and list(map(_key, cells)) == keys):
            continue
        if "".join(cells[len(names) :]).strip():
            raise InputError(f"line {line} has {len(cells)} cells, and the header has {len(names)}")
        if _SUMMARY.fullmatch(cells[0].strip(" :")):
            raise InputError(f"line {line} is a summary ({cells[0]!r}) and not data; delete it")
        lines.append(line)
        records.append(cells)
    if not records:
        raise InputError(f"it has no rows under the header in line {header_line}")
    index = pd.Index(lines)

    def cells_of(column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for cells in records]

    def place(role: str, name: str) -> int:
        if _key(name) not in keys:
            _refuse_unknown(role, name, names)
        if keys.count(_key(name)) > 1:
            raise InputError(f"two columns are named {name!r}; rename one")
        return keys.index(_key(name))

    wanted = place("target", target)
    if features is None:
        filled = {column for cells in records for column, cell in enumerate(cells) if cell.strip()}
        if unnamed := [column for column in sorted(filled - {0}) if not keys[column]]:
            raise InputError(f"column {unnamed[0] + 1} has values but no name in line {header_line}")
        features = [
            name
            for column, name in enumerate(names)
            if name != names[wanted]
            and not _ROW_LABELS.fullmatch(keys[column])
            and not (_MAYBE_ROW_LABELS.fullmatch(keys[column]) and _are_labels(cells_of(column)))
        ]
    checks.whole("the number of features", len(features), at_least=0, at_most=most_features)
    columns = [wanted, *(place("a feature", name) for name in features)]
    if len(set(columns)) < len(columns):
        raise InputError("features must name each column once, and not the target")
    texts = ((names[column], pd.Series(cells_of(column), index, object)) for column in columns)
    return pd.DataFrame({name: _numbers(cells, name, separator) for name, cells in texts})


def _are_labels(cells: list[str]) -> bool:
    """Whether all differ, and none is a number with a fraction."""
    return len(set(cells)) == len(cells) and not any(
        _number(cell.replace(",", ".")) % 1 > 0 for cell in cells
    )


def _numbers(cells: pd.Series, name: str, separator: str) -> np.ndarray:
    try:
        values = cells.to_numpy().astype(float)
    except ValueError:
        cells = cells.str.translate(_TYPOGRAPHY).map(_name)
        if all(cell.lower() in _TRUTHS for cell in cells if cell):
            values = np.array([_TRUTHS.get(cell.lower(), np.nan) for cell in cells])
        else:
            values = np.array([_number(cell) for cell in _with_decimal_points(cells, name)])
    else:
        if separator == ";" and any("." in cell for cell in cells):
            _refuse_points_between_thousands(cells.str.strip(), name)
    if "_" in "".join(cells):  # Python would read a code such as 2024_01 as 202401
        values[cells.str.contains("_").to_numpy()] = np.nan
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
