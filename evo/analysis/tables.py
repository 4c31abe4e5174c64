"""Read a table of measurements as instruments and spreadsheets save it."""

import csv
import io
import re
import warnings
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from evo.analysis.table_layout import Layout, Row, count_numbers, find_layout, split
from evo.core import units
from evo.errors import InputError

LARGEST_FILE = 200_000_000  # bytes; for a workbook, once unpacked
MOST_COLUMNS, LONGEST_LINE = 2000, 100_000  # and characters
TOP_LINES, FOOTER_LINES = 300, 20  # in which a header and a footer are looked for
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Column:
    """One column of a table. `cells` is indexed by line number, and is NaN where one is blank."""

    path: Path
    number: int  # from 1
    header: str  # as written, or "" if the table has none
    name: str  # the header in lower case, without its unit
    unit: str  # as written, or "" if none is stated
    cells: pd.Series
    decimal: str = "."  # the table's mark

    def __str__(self) -> str:
        return f"{self.number}: {self.header}" if self.header else str(self.number)

    @classmethod
    def of(cls, path: Path, number: int, header: str, cells: pd.Series, unit: str = "") -> Column:
        """A column whose unit, unless given, is in its header: "Fz (N)", "Fz [N]" or "Fz_N"."""
        name, stated = split_unit(header)
        if unit:
            header, stated = f"{header} ({unit.strip('()[]')})", unit.strip("()[]")
        return cls(path, number, header, name, stated, cells)

    def numbers(self, si_unit: str | None = None) -> pd.Series:
        """The cells as floats, converted from any stated unit if `si_unit` is given."""
        values = (
            self.cells
            if self.cells.dtype.kind in "fiu"
            else _tidy_numbers(self.cells, self.decimal)
        )
        bad = (values.isna() & self.cells.notna()) | np.isinf(values)
        if bad.any():
            line = bad.idxmax()
            raise InputError(
                f"{self.path}, line {line}: {str(self.cells[line])!r} is not a number. "
                "Fix or remove it."
            )
        where = f"{self.path}, column {self}"
        scale = units.factor(self.unit, si_unit, where) if self.unit and si_unit else 1
        return values if scale == 1 and values.dtype == float else values * float(scale)

    @property
    def is_numeric(self) -> bool:
        """Whether its first cells are mostly numbers."""
        top = self.cells.iloc[:TOP_LINES].dropna()
        return bool(2 * _tidy_numbers(top, self.decimal).notna().sum() > len(top))

    def in_unit(self, unit: str) -> Column:
        """The same column, with this unit in place of the stated one."""
        return replace(self, unit=unit)


@dataclass(frozen=True)
class Table:
    """The columns of a file, and the cells of the lines above their header."""

    path: Path
    title: list[Row]
    columns: list[Column]

    @staticmethod
    def require_readable(path: Path) -> None:
        """Refuse a file that is missing or over the size limit."""
        try:
            with path.open("rb") as file:
                size = path.stat().st_size
                if size <= LARGEST_FILE and zipfile.is_zipfile(file):
                    size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path}: cannot be read: {getattr(error, 'strerror', error)}."
            ) from None
        if size > LARGEST_FILE:
            raise InputError(f"{path}: a table must be under {LARGEST_FILE:,} bytes. Cut it down.")


def split_unit(header: str) -> tuple[str, str]:
    """A header's name, in lower case, and its unit. Unknown words in brackets count as a unit."""
    brackets = list(BRACKETS.finditer(header))
    found = next((bracket for bracket in brackets if units.is_unit(bracket[1])), None)
    last_word = re.search(r"(?:\sin\s|[\s_,/])([^\s_,]+)$", header)
    if not found and last_word and units.is_unit(last_word[1]) and not brackets:
        found = last_word
    if not (found := found or (brackets[-1] if brackets else None)):
        return header.lower(), ""
    name = " ".join(f"{header[: found.start()]} {header[found.end() :]}".split())
    return name.lower().strip(" ,/"), found[1].strip()


def read_table(path: str | Path, section: str | None = None) -> Table:
    """Read a text table or a workbook, with its title lines, header and any row of units.

    Tabs, semicolons, commas or spaces may separate the columns, and numbers may have decimal
    commas. Empty rows are skipped. If the file has several tables, and one starts with a line
    that says only `section`, that one is read.
    """
    path = Path(path)
    Table.require_readable(path)
    text = _sheet_as_text(path) if path.suffix.lower() in WORKBOOKS else _decode(path)
    text, skipped = _section(text.replace("\r\n", "\n").replace("\r", "\n"), section)
    top = text[: TOP_LINES * LONGEST_LINE].split("\n", TOP_LINES)[:TOP_LINES]
    layout = find_layout(top) if max(map(len, top)) <= LONGEST_LINE and "\0" not in top[0] else None
    if layout is None or layout.width > MOST_COLUMNS:
        raise InputError(
            f"{path}: this is not a table of numbers, with a row for each sample and at most "
            f"{MOST_COLUMNS:,} columns. Save it as CSV, text or .xlsx."
        )
    content = io.BytesIO(
        text[sum(len(line) + 1 for line in top[: layout.start]) : _end(text, layout)].encode()
    )
    del text
    frame = _parse(path, content, layout, first_line=skipped + layout.start + 1)
    names, stated = (row + [""] * layout.width for row in (_with_groups(layout), layout.units))
    columns = [Column.of(path, i + 1, names[i], frame[i], stated[i]) for i in range(layout.width)]
    return Table(
        path, layout.title, [replace(column, decimal=layout.decimal) for column in columns]
    )


def _decode(path: Path) -> str:
    encodings = ["utf_8", "utf_16", "cp1252"]
    return str(charset_normalizer.from_path(path, cp_isolation=encodings, threshold=9).best())


def _sheet_as_text(path: Path) -> str:
    """A workbook's data. Sheets with under a tenth of its rows are taken for notes."""
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    except CalamineError as error:
        raise InputError(f"{path}: this is not a workbook ({error}). Save it again.") from None
    longest = max(sheet.height for sheet in sheets)
    sheets = [sheet for sheet in sheets if 10 * sheet.height >= longest]
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise InputError(f"{path} has several sheets of data: {names}. Save the right one alone.")
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(sheets[0].iter_rows())
    return text.getvalue()


def _section(text: str, section: str | None) -> tuple[str, int]:
    """The named part of a file, or else all of it, and the number of lines before that."""
    start = section and re.search(rf'(?im)^"?{re.escape(section)}"?[ \t,;]*$', text)
    if not start:
        return text, 0
    # The next one begins with a word alone on its line, after an empty line.
    end = re.compile(r'\n[ \t,;]*\n"?[A-Za-z ]+"?[ \t,;]*\n').search(text, start.end())
    return text[start.start() : end and end.start()], text.count("\n", 0, start.start())


def _end(text: str, layout: Layout) -> int:
    """Where the data stops, before any closing lines without numbers."""
    end = len(text)
    for line in text[-LONGEST_LINE:].split("\n")[::-1][:FOOTER_LINES]:
        if count_numbers(split(line, layout.separator)):
            break
        end -= len(line) + 1
    return end


def _parse(path: Path, content: io.BytesIO, layout: Layout, first_line: int) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                content,
                sep=r"\s+" if layout.separator == " " else layout.separator,
                decimal=layout.decimal,
                names=range(layout.width),
                usecols=range(layout.width),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that the index counts lines
                comment="#" if b"\n#" in content.getvalue() else None,
            )
    except ValueError as error:
        raise InputError(f"{path}: its rows cannot be read ({str(error).strip()}).") from None
    frame.index += first_line
    filled = frame.notna().any(axis=1)
    return frame if filled.all() else frame[filled]


def _with_groups(layout: Layout) -> Row:
    """The names, each after that of its group if a row above has those, as in ",,Plate 1,,"."""
    above = layout.title[-1] if layout.title and layout.names else []
    if not above or above[0] or count_numbers(above):
        return layout.names
    groups = pd.Series(above).replace("", None).reindex(range(len(layout.names))).ffill().fillna("")
    return [f"{group} {name}".strip() for group, name in zip(groups, layout.names, strict=True)]


def _tidy_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Floats from cells that the parser left as text, such as 1.234,5 or −3. NaN where it fails."""
    grouping = "[ '\u00a0\u202f" + ("." if decimal == "," else ",") + "]"

    def tidy(cell: object) -> float:
        if isinstance(cell, str):
            cell = cell.strip().replace("−", "-")
            if re.match(rf"[-+]?[1-9]\d{{0,2}}{grouping}\d{{3}}(?!\d)", cell):  # thousands
                cell = re.sub(grouping, "", cell)
            cell = cell.replace(",", ".")
        try:
            return float(cell)  # type: ignore[arg-type]
        except ValueError:
            return np.nan

    return pd.Series(np.fromiter(map(tidy, cells), float, len(cells)), cells.index)
