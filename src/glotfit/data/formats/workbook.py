"""Excel and OpenDocument workbooks."""

import zipfile
from pathlib import Path

from glotfit.data.files import check_unpacked, ending, open_bytes
from glotfit.data.findings import Findings
from glotfit.data.options import ReadOptions
from glotfit.data.table import Table, fold, from_grid
from glotfit.errors import GlotfitError


def read(path: Path, options: ReadOptions, findings: Findings) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_bytes(path) as file:
            if zipfile.is_zipfile(file):
                check_unpacked(path, sum(part.file_size for part in zipfile.ZipFile(file).filelist))
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet:
            names = [name for name in book.sheet_names if fold(name) == fold(options.sheet)]
        else:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in shown]
            used = [sheet for sheet in sheets if sheet.height] or sheets[:1]
            tables = [sheet for sheet in used if sheet.height > 1 and sheet.width > 1]
            names = [sheet.name for sheet in tables or used]
        if len(names) != 1:
            cause = f"no sheet {options.sheet!r}" if options.sheet else "several sheets"
            raise GlotfitError(
                f"{path} has {cause}. Name one with --sheet: {', '.join(book.sheet_names)}."
            )
        has_merges = ending(path) != ".ods"
        sheet = book.get_sheet_by_name(names[0], load_merged_cells=has_merges)
        rows = sheet.to_python(skip_empty_area=False)
        # A label merged down several rows belongs to each of them.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges if has_merges else ():
            for row in rows[top + 1 : bottom + 1] if left == right else ():
                row[left : left + 1] = rows[top][left : left + 1]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise GlotfitError(
            f"{path} is not a workbook that can be read ({error}). Save it again as .xlsx."
        ) from None
    source = f"{path}[{names[0]}]" if len(book.sheet_names) > 1 else str(path)
    grid = ((number, [_as_shown(cell) for cell in row]) for number, row in enumerate(rows, 1))
    return from_grid(source, grid, options, findings)


def _as_shown(cell: object) -> object:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
