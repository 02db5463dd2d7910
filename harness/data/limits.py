"""How large a user's file may be. Each limit is far above real use and is stated in docs/datasets.md."""

from pathlib import Path

from harness.errors import UsageError

MAX_FILE_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 1_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_CELL_CHARACTERS = 100_000
MAX_TITLE_ROWS = 20


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UsageError(f"{path}: more than the limit of {limit:,} {unit}. Use a sample of its rows and columns.")
