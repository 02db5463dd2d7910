"""JSON and JSON Lines, which are read alike because each is often saved under the other's name."""

import json
import re
from collections.abc import Iterable, Iterator, Set
from functools import cache
from pathlib import Path

from harness.data.limits import limited
from harness.data.table import Table, column_key
from harness.data.text import is_blank, quote

_SPACE = re.compile(r"[\s\ufeff]*")


class _RepeatingObject(dict[str, object]):
    """A JSON object that repeats a key. A plain dict would keep the last value in silence."""

    pairs: list[tuple[str, object]]


def _make_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    repeating = _RepeatingObject(plain)
    repeating.pairs = pairs
    return repeating


def read_records(path: Path, text: str, expected: Set[str]) -> Table:
    table = Table(path)
    values: Iterable[tuple[int, object]]
    values = found = list(limited(path, _Scanner(table, text).values()))
    if len(found) == 1 and (inner := _unwrap(table, found[0][1], expected)) is not None:
        table.unit, values = "record", limited(path, enumerate(inner, 1))
    key_of = cache(table.add_column)
    for number, record in values:
        if not isinstance(record, dict):
            raise table.error(number, f'expected an object such as {{"question": …}}, not {quote(record)}.')
        if not all(map(is_blank, record.values())):
            pairs = record.pairs if isinstance(record, _RepeatingObject) else record.items()
            keys = [key_of(name) for name, _ in pairs]
            table.note_repeats(keys)
            table.add_row(number, keys, (value for _, value in pairs))
    return table


def _unwrap(table: Table, document: object, expected: Set[str]) -> list[object] | None:
    """The records of a document such as `{"version": 1, "data": [{…}, {…}]}`, or of one that pandas wrote by column."""
    if not isinstance(document, dict):
        return None
    named = [value for name, value in document.items() if column_key(name) in expected]
    if any(isinstance(value, str) for value in named):
        return None
    if named and all(
        isinstance(column, dict) and column.keys() == named[0].keys() for column in [*named, *document.values()]
    ):
        return [{name: column[index] for name, column in document.items()} for index in named[0]]
    lists = {name: value for name, value in document.items() if isinstance(value, list) and dict in map(type, value)}
    if len(lists) > 1:
        raise table.error(1, f"several lists of records ({', '.join(lists)}). Save each in a file of its own.")
    return next(iter(lists.values()), None)


class _Scanner:
    """Walks the top of a text, so that each record keeps the line that it starts on."""

    def __init__(self, table: Table, text: str) -> None:
        self.table, self.text = table, text
        self.decode = json.JSONDecoder(object_pairs_hook=_make_object).raw_decode
        self.newline = "\n" if "\n" in text else "\r"
        self.position, self.line = 0, 1
        self._advance(0)

    def values(self) -> Iterator[tuple[int, object]]:
        while self.position < len(self.text):
            if self._take("["):
                yield from self._list_items()
            else:
                yield self._value()

    def _list_items(self) -> Iterator[tuple[int, object]]:
        while not self._take("]"):
            yield self._value()
            if not self._take(",") and not self.text.startswith("]", self.position):
                raise self.table.error(self.line, "not valid JSON: expected ',' or ']' after a record.")

    def _value(self) -> tuple[int, object]:
        line = self.line
        try:
            value, end = self.decode(self.text, self.position)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise self.table.error(line, f"not valid JSON: {cause}.") from error
        except (ValueError, RecursionError) as error:
            raise self.table.error(line, "a number is too long, or values are nested too deeply.") from error
        self._advance(end)
        return line, value

    def _take(self, symbol: str) -> bool:
        if found := self.text.startswith(symbol, self.position):
            self._advance(self.position + 1)
        return found

    def _advance(self, position: int) -> None:
        space = _SPACE.match(self.text, position)
        end = space.end() if space else position
        self.line += self.text.count(self.newline, self.position, end)
        self.position = end
