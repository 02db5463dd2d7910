"""Checking values against a type, with errors that name the key and the nearest valid spelling."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from harness.errors import UsageError, unknown

Value = TypeVar("Value")

_TOML_NAMES = {
    "object": "a table",
    "array": "a list",
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}


def convert(value: Any, kind: type[Value], where: str) -> Value:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise UsageError(_explain(value, kind, [where]) or f"{where} is not valid") from None


def _explain(value: Any, kind: Any, path: list[str]) -> str | None:
    """The first fault in `value`. msgspec's own message leaves out the names of tables and the valid choices."""
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        complaint = str(error).split(" - at `")[0]
    else:
        return None
    file, *keys = path
    return _inside(value, inspect.type_info(kind), path, complaint) or f"{file}: {_at(keys)}{_reworded(complaint)}"


def _inside(value: Any, info: inspect.Type, path: list[str], complaint: str) -> str | None:
    """The same fault, from within a table or a list that holds it."""
    file, *keys = path
    match info:
        case inspect.Metadata():
            return _inside(value, info.type, path, complaint)
        case inspect.UnionType():
            return next(filter(None, (_inside(value, each, path, complaint) for each in info.types)), None)
        case inspect.LiteralType() if isinstance(value, str) and value not in info.values:
            return f"{file}: {_at(keys)}{unknown('value', value, map(str, info.values))}"
        case inspect.StructType() if isinstance(value, dict):
            types = {field.name: field.type for field in msgspec.structs.fields(info.cls)}
            for key, item in value.items():
                if key not in types:
                    return f"{file}: {_at(keys)}{unknown('key', key, types)}"
                if found := _explain(item, types[key], [*path, key]):
                    return found
        case inspect.DictType(value_type=inspect.StructType(cls=struct)) if isinstance(value, dict):
            return next(filter(None, (_explain(item, struct, [*path, key]) for key, item in value.items())), None)
        case inspect.ListType(item_type=inspect.StructType(cls=struct)) if isinstance(value, list):
            faults = (_explain(item, struct, [*path, str(number)]) for number, item in enumerate(value, start=1))
            return next(filter(None, faults), None)
        case inspect.ListType(item_type=inspect.StructType()) if isinstance(value, dict):
            return f"{file}: write [[{keys[-1]}]], with double brackets."
        case inspect.ListType() if isinstance(value, list):
            return next(filter(None, (_inside(item, info.item_type, path, complaint) for item in value)), None)
    return None


def _at(keys: list[str]) -> str:
    return f"{'.'.join(keys)}: " if keys else ""


def _reworded(complaint: str) -> str:
    def in_toml_terms(quoted: re.Match[str]) -> str:
        names = [_TOML_NAMES.get(name) for name in quoted[1].split(" | ") if name != "null"]
        return " or ".join(filter(None, names)) if all(names) else quoted[0]

    complaint = re.sub(r"Object missing required field (.*)", r"\1 is missing", complaint)
    return re.sub(r"`([^`]*)`", in_toml_terms, complaint).replace("Expected", "expected") + "."


def type_in_words(kind: Any) -> str:
    """What a suite may write for a value of this type."""
    return _in_words(inspect.type_info(kind))


def _in_words(info: inspect.Type) -> str:
    match info:
        case inspect.Metadata():
            return _in_words(info.type)
        case inspect.UnionType():
            return " or ".join(_in_words(each) for each in info.types if not isinstance(each, inspect.NoneType))
        case inspect.LiteralType():
            return " or ".join(f'"{value}"' if isinstance(value, str) else str(value) for value in info.values)
        case inspect.ListType() | inspect.VarTupleType():
            return f"list of {_in_words(info.item_type)}"
        case inspect.StructType() | inspect.DictType():
            return "table"
    names = {"IntType": "integer", "FloatType": "number", "StrType": "text", "BoolType": "true or false"}
    return names.get(type(info).__name__, "any value")
