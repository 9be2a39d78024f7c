"""Avro's binary encoding for Errata's own schemas, compiled to straight-line Python as `dataclasses` does.

fastavro walks the schema again for every record, which takes twice as long to read and four times as long
to write, and made up a third of the pipeline's time. The tests hold both directions to fastavro's results.
"""

from collections.abc import Callable
from datetime import date
from struct import Struct
from textwrap import indent
from typing import Any

from errata.schemas.avro_schema import Schema
from errata.schemas.clock import EPOCH, from_micros, to_micros

Reader = Callable[[bytes, int], tuple[dict[str, Any], int]]
"""From the bytes and where the record starts, to the record and where it ends. Damage raises anything."""
Writer = Callable[[dict[str, Any]], bytes]

_DOUBLE = Struct("<d")


def compile_reader(schema: Schema) -> Reader:
    return _compiled("data, at", f"{_read(schema, 'v', {})}\nreturn v, at")  # type: ignore[no-any-return]


def compile_writer(schema: Schema) -> Writer:
    return _compiled("v", f"out = bytearray()\n{_write(schema, 'v', {})}\nreturn bytes(out)")  # type: ignore[no-any-return]


def _read(avro: Any, name: str, records: dict[str, Schema]) -> str:
    """Statements that read a value at `at` into the variable `name`."""
    match avro:
        case "null":
            return f"{name} = None"
        case "boolean":
            return f"{name} = data[at] != 0; at += 1"
        case "long":
            return f"{name}, at = read_long(data, at)"
        case "double":
            return f"{name}, = unpack_double(data, at); at += 8"
        case "bytes" | "string":
            return _lines(
                "size = data[at]",
                "if size & 0x81: size, at = read_size(data, at)",  # negative, or more than one byte
                "else: size >>= 1; at += 1",
                f"{name} = data[at:(at := at + size)]{'.decode()' if avro == 'string' else ''}",
            )
        case {"logicalType": "timestamp-micros"}:
            return _lines(_read("long", name, records), f"{name} = from_micros({name})")
        case {"logicalType": "date"}:
            return _lines(_read("long", name, records), f"{name} = date.fromordinal({name} + EPOCH_DAY)")
        case [first, second]:
            return _lines(
                "branch = data[at]; at += 1",
                _block("if branch == 0", _read(first, name, records)),
                _block("elif branch == 2", _read(second, name, records)),
                "else: raise ValueError('no such branch')",
            )
        case {"type": "array", "items": items}:
            item = _lines(_read(items, f"{name}_item", records), f"{name}.append({name}_item)")
            return _lines(f"{name} = []", _read_blocks(item))
        case {"type": "map", "values": values}:
            key, item = _read("string", f"{name}_key", records), _read(values, f"{name}_item", records)
            return _lines(f"{name} = {{}}", _read_blocks(key, item, f"{name}[{name}_key] = {name}_item"))
    fields = _fields(avro, name, records)
    entries = ", ".join(f"{field['name']!r}: {variable}" for variable, field in fields.items())
    reads = (_read(field["type"], variable, records) for variable, field in fields.items())
    return _lines(*reads, f"{name} = {{{entries}}}")


def _read_blocks(*item: str) -> str:
    each = _lines("count, at = read_count(data, at)", _block("for _ in range(count)", *item))
    return _lines(_block("while data[at]", each), "at += 1")


def _write(avro: Any, name: str, records: dict[str, Schema]) -> str:
    """Statements that append the variable `name` to `out`."""
    match avro:
        case "boolean":
            return f"out.append({name})"
        case "long":
            return f"out += long_bytes({name})"
        case "double":
            return f"out += pack_double({name})"
        case "bytes":
            return _lines(
                f"size = len({name})",
                "out += SMALL[size] if size < len(SMALL) else long_bytes(size)",
                f"out += {name}",
            )
        case "string":
            return _lines(f"text = {name}.encode()", _write("bytes", "text", records))
        case {"logicalType": "timestamp-micros"}:
            return f"out += long_bytes(to_micros({name}))"
        case {"logicalType": "date"}:
            return f"out += long_bytes({name}.toordinal() - EPOCH_DAY)"
        case ["null", other] | [other, "null"]:
            return _lines(
                f"if {name} is None: out.append({2 * avro.index('null')})",
                _block("else", f"out.append({2 * avro.index(other)})", _write(other, name, records)),
            )
        case {"type": "array", "items": items}:
            return _write_block(name, f"for {name}_item in {name}", _write(items, f"{name}_item", records))
        case {"type": "map", "values": values}:
            key, item = _write("string", f"{name}_key", records), _write(values, f"{name}_item", records)
            return _write_block(name, f"for {name}_key, {name}_item in {name}.items()", key, item)
    return _lines(
        *(
            _lines(f"{variable} = {name}[{field['name']!r}]", _write(field["type"], variable, records))
            for variable, field in _fields(avro, name, records).items()
        )
    )


def _write_block(name: str, loop: str, *item: str) -> str:
    items = _block(f"if {name}", f"out += long_bytes(len({name}))", _block(loop, *item))
    return _lines(items, "out.append(0)")


def _fields(avro: Any, name: str, records: dict[str, Schema]) -> dict[str, Schema]:
    """A record's fields, by the variable of each. Avro defines a record once, and names it afterwards."""
    match avro:
        case {"type": "record"}:
            records[avro["name"]] = avro
        case str() if avro in records:
            avro = records[avro]
        case _:
            raise TypeError(f"An event can't hold the Avro type {avro}. Use Json for free values.")
    return {f"{name}_{number}": field for number, field in enumerate(avro["fields"])}


def _lines(*statements: str) -> str:
    return "\n".join(statements)


def _block(head: str, *body: str) -> str:
    return f"{head}:\n{indent(_lines(*body), ' ')}"


def _read_long(data: bytes, at: int) -> tuple[int, int]:
    zigzag = 0
    for shift in range(0, 64, 7):
        byte = data[at]
        at += 1
        zigzag |= (byte & 0x7F) << shift
        if byte < 0x80:
            if zigzag >> 64:
                break
            return (zigzag >> 1) ^ -(zigzag & 1), at
    raise OverflowError("a long has more than 64 bits")


def _read_size(data: bytes, at: int) -> tuple[int, int]:
    size, at = _read_long(data, at)
    if size < 0:
        raise ValueError("a size is negative")
    return size, at


def _read_count(data: bytes, at: int) -> tuple[int, int]:
    """The number of items in a block. When it is negative, the block's size in bytes follows."""
    count, at = _read_long(data, at)
    return (count, at) if count >= 0 else (-count, _read_long(data, at)[1])


def _long_bytes(number: int) -> bytes:
    if not -(2**63) <= number < 2**63:
        raise OverflowError(f"{number} has more than 64 bits")
    zigzag, groups = (number << 1) ^ (number >> 63), []
    while zigzag > 0x7F:
        groups.append(zigzag & 0x7F | 0x80)
        zigzag >>= 7
    return bytes([*groups, zigzag])


_IN_SCOPE = {
    "EPOCH_DAY": EPOCH.toordinal(),
    "SMALL": [_long_bytes(size) for size in range(1024)],
    "date": date,
    "from_micros": from_micros,
    "long_bytes": _long_bytes,
    "pack_double": _DOUBLE.pack,
    "read_count": _read_count,
    "read_long": _read_long,
    "read_size": _read_size,
    "to_micros": to_micros,
    "unpack_double": _DOUBLE.unpack_from,
}


def _compiled(parameters: str, body: str) -> Any:
    scope = dict(_IN_SCOPE)
    exec(_block(f"def compiled({parameters})", body), scope)
    return scope["compiled"]
