import csv
import io
import json

import pytest

from harness.data.dataset import DatasetSpec
from harness.data.load import load_dataset


@pytest.fixture(autouse=True)
def no_real_downloads(monkeypatch, tmp_path):
    """A test that sets up neither a mirror nor its own copies finds an empty folder."""
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "no-datasets"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))


@pytest.fixture
def published(monkeypatch, shared):
    monkeypatch.setenv("HARNESS_DATA", str(shared / "data"))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def load(tmp_path, write):
    """Loads `content` as a dataset's test file."""

    def load(content, name="rows.csv", **settings):
        write(name, content)
        return load_dataset("mine", DatasetSpec(test=name, **settings), tmp_path)

    return load


@pytest.fixture(scope="session")
def encode():
    """The bytes of a file in the format that an extension names, from a header and rows."""

    def encode(extension, header, rows):
        if extension in ("csv", "tsv"):
            text = io.StringIO()
            csv.writer(text, delimiter="," if extension == "csv" else "\t").writerows([header, *rows])
            return text.getvalue().encode()
        records = [dict(zip(header, row, strict=True)) for row in rows]
        if extension == "json":
            return json.dumps(records, indent=1).encode()
        if extension == "jsonl":
            return "\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()
        data = io.BytesIO()
        if extension == "xlsx":
            import openpyxl

            workbook = openpyxl.Workbook()
            for row in [header, *rows]:
                workbook.active.append(row)
            workbook.save(data)
        else:
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), data)
        return data.getvalue()

    return encode
