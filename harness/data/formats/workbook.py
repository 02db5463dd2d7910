"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Set
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from harness.data.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_row_count, check_size
from harness.data.table import GridRow, Table, fill_from_grid, header_likeness, top_rows
from harness.errors import UsageError, unknown

_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
# zipfile has no one error for a damaged archive.
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_workbook(path: Path, data: bytes, expected: Set[str], sheet: str | None) -> Table:
    try:
        _check_unpacked_size(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {name: _grid(workbook, name) for name in _sheets_to_try(path, workbook, sheet)}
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


def _grid(workbook: CalamineWorkbook, name: str) -> list[GridRow]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    return list(enumerate(sheet.to_python(), sheet.start[0] + 1)) if sheet.start else []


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
