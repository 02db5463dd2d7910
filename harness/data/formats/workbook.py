"""Excel workbooks."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Set
from decimal import Decimal
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from harness.data.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_row_count, check_size
from harness.data.numerals import plain_number
from harness.data.table import GridRow, Table, fill_from_grid, header_likeness, top_rows
from harness.errors import UsageError, unknown

_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_PERCENT_STYLE = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERALS = re.compile(r'"[^"]*"|\\.')
# Neither zipfile nor openpyxl has one error for a damaged file.
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    KeyError,
    TypeError,
    SyntaxError,
)


def read_workbook(path: Path, data: bytes, expected: Set[str], sheet: str | None) -> Table:
    try:
        _check_unpacked_size(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        percentages = _percentages(data, names := _sheets_to_try(path, workbook, sheet))
        grids = {name: _grid(workbook, name, percentages.get(name, ())) for name in names}
    except _DAMAGE as error:
        raise UsageError(
            f"{path}: not a workbook that can be read ({error}). Save it again as .xlsx, with no password."
        ) from error
    likeness = {
        name: max((header_likeness(cells, expected) for _, cells in top_rows(grid)), default=(0, 0))
        for name, grid in grids.items()
    }
    if not likeness:
        return Table(path)
    best = max(likeness, key=likeness.__getitem__)
    # A sheet of questions with no rationale column is still a sheet of questions.
    rivals = [name for name, (named, _) in likeness.items() if named and named >= min(likeness[best][0], 2)]
    if len(rivals) > 1:
        raise UsageError(f'{path}: several sheets hold questions ({", ".join(rivals)}). Name one: sheet = "{best}".')
    table = Table(path, unit=f"sheet {best!r}, row")
    check_row_count(path, len(grids[best]))
    fill_from_grid(table, grids[best], expected)
    return table


def _sheets_to_try(path: Path, workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        return [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if sheet not in (names := [each.name for each in sheets]):
        raise UsageError(f"{path}: {unknown('sheet', sheet, names)}")
    return [sheet]


def _grid(workbook: CalamineWorkbook, name: str, percentages: Iterable[tuple[int, int]]) -> list[GridRow]:
    """A percentage is read as it is shown, and as the sheet saved as CSV would have it: 7%, not 0.07."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if not sheet.start:
        return []
    rows, (top, left) = sheet.to_python(preserve_errors=True), sheet.start
    for cells in rows:
        if CellError in map(type, cells):
            cells[:] = [cell.value if isinstance(cell, CellError) else cell for cell in cells]
    for row, column in percentages:
        cells = rows[row - top]
        cells[column - left] = plain_number(Decimal(str(cells[column - left])) * 100) + "%"
    return list(enumerate(rows, top + 1))


def _percentages(data: bytes, sheets: list[str]) -> dict[str, list[tuple[int, int]]]:
    """The row and column, from 0, of each number shown as a percentage. calamine is quick, but gives no formats."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/styles.xml" not in archive.namelist() or not _PERCENT_STYLE.search(archive.read("xl/styles.xml")):
            return {}
    from openpyxl import load_workbook

    found = {}
    with warnings.catch_warnings(action="ignore"):  # about features that it would drop on saving
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for name in sheets:
            workbook[name].reset_dimensions()
            found[name] = [
                (cell.row - 1, cell.column - 1)
                for cells in workbook[name].iter_rows()
                for cell in cells
                if type(cell.value) in (int, float) and "%" in _LITERALS.sub("", cell.number_format)
            ]
    return found


def _check_unpacked_size(path: Path, data: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell in the far corner would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(path, sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, "bytes unpacked")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    last_cell = _LAST_CELL.search(part.read(4096))
                if last_cell:
                    columns = sum(26**power * (letter - 64) for power, letter in enumerate(reversed(last_cell[1])))
                    unit = f"cells (a sheet reaches {(last_cell[1] + last_cell[2]).decode()})"
                    check_size(path, columns * int(last_cell[2]), MAX_SHEET_CELLS, unit)
