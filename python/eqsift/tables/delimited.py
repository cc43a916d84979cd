"""Text files: having Arrow split the fields."""

import io
import re
from contextlib import suppress
from mmap import mmap

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eqsift.tables.cells import MISSING, Cells, columns_of, is_number
from eqsift.tables.dialect import GAP, WIDE_GAP, Dialect, find_dialect, split_line
from eqsift.tables.layout import Row, filled
from eqsift.tables.numbers import evident_mark, holds, plain_numbers

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE = re.compile(rb"(?s:.{65536})(?:[^\n]*+\n){60}")


def read_delimited(
    raw: bytes | mmap, separator: str | None, decimal: str | None, header: int | None
) -> Cells:
    """The cells of a CSV, TSV or space-aligned file."""
    if (sample_lines := _SAMPLE.match(raw, 0, len(raw) // 4)) and (cut := sample_lines.end()):
        with suppress(ValueError):
            sample = _decode(raw[:cut])
            dialect = find_dialect(sample, separator, decimal, header)
            if cells := _read_regular(raw, cut, sample[dialect.offset :], dialect, decimal):
                return cells
    text = _decode(raw[:])
    dialect = find_dialect(text, separator, decimal, header)
    return _split_body(text[dialect.offset :], dialect)


def _decode(raw: bytes) -> str:
    # Its ranking is made for prose, and takes "Δt (µs)" in UTF-8 for Windows-1252. Ours is the list's order.
    matches = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=10)
    text = str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default="\0"))
    if "\0" in text:
        raise ValueError("this is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or Parquet")
    return text


def _read_regular(
    raw: bytes | mmap, cut: int, sample: str, dialect: Dialect, decimal: str | None
) -> Cells | None:
    """Split and parse a long file in one pass, if all of it is like the `sample` that ends at `cut`.

    Anything irregular gives None or an error, and is left to `_split_body`, which can say what and where.
    """
    start = cut - len(sample.encode())
    if start < 0 or raw[start:cut] != sample.encode() or dialect.separator == WIDE_GAP:
        return None
    seen = _split_body(sample, dialect)
    marks = [evident_mark(column) for column in seen.columns]
    mark = decimal or ("," if "," in marks else ".")
    if mark == dialect.separator or not set(marks) <= {mark, None} or len(seen.lines) < 50:
        return None
    types = {}
    for i, (column, its_mark) in enumerate(zip(seen.columns, marks, strict=True)):
        is_sure = its_mark or decimal or (dialect.separator == "," and not holds(column, ","))
        if plain_numbers(column, mark) is None or (not is_sure and holds(column, mark)):
            types[str(i)] = pa.string()
        else:
            types[str(i)] = pa.float64() if is_sure else pa.int64()
    tail = raw[-100:]
    has_quotes = raw.find(b'"', start) >= 0
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(raw)[start : len(raw) - len(tail) + len(tail.rstrip(b"\r\n"))]),
        pyarrow.csv.ReadOptions(column_names=list(types)),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator, newlines_in_values=has_quotes, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=sorted(MISSING), decimal_point=mark),
    )
    columns = [column.combine_chunks() for column in table.columns]
    columns = [c.cast(pa.float64(), safe=False) if c.type == pa.int64() else c for c in columns]
    gaps = [column for column in columns if column.type != pa.string()]
    if (
        all(column.null_count for column in gaps)
        and np.all([column.is_null() for column in gaps], axis=0).any()
    ):
        return None  # an empty row and a row of missing values look alike here
    if (
        any(holds(columns[0], c) for c in "#%/")
        and pc.any(pc.match_substring_regex(columns[0], "^ *(#|%|//)")).as_py()
    ):
        return None
    layout = dialect.layout
    if has_quotes:
        _refuse_swallowed_rows(columns, {}, dialect.separator, layout.start + 1)
    lines = np.arange(layout.start + 1, layout.start + 1 + len(table))
    return Cells(
        columns,
        lines,
        layout.names,
        layout.units,
        layout.notices,
        dialect.separator,
        mark if any(marks) else None,
    )


def _split_body(body: str, dialect: Dialect) -> Cells:
    separator, layout, comment = dialect.separator, dialect.layout, dialect.comment
    notices = list(layout.notices)
    if "#" in body or "%" in body or "/" in body:
        body, count = re.subn(rf"\n{comment}[^\n]*", "\n", "\n" + io.StringIO(body, newline=None).read())
        body = body[1:]
        if count:
            notices.append(f"skipped {count} comment line{'s' * (count > 1)} among the data")
    encoded, delimiter = body.encode(), separator
    if separator == " ":
        encoded = b"\n".join(b" ".join(line.split()) for line in encoded.splitlines())
    elif separator == WIDE_GAP:
        lines = (GAP.sub("\t", line.strip()) for line in io.StringIO(body, newline=None))
        encoded, delimiter = "\n".join(lines).encode(), "\t"
    columns, irregular = _arrow_split(encoded + b"\n" * (not encoded), delimiter, layout.width)
    first = layout.start + 1
    lines_read = np.arange(first, first + len(columns[0]) + len(irregular))
    if irregular:
        rows = [
            _fit(split_line(text, delimiter), layout.width, first + i, separator)
            for i, text in irregular.items()
        ]
        places = np.fromiter(irregular, np.int64)
        order = np.argsort(
            np.concatenate([np.delete(np.arange(len(lines_read)), places), places]), kind="stable"
        )
        extra = columns_of(rows, layout.width)
        columns = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra, strict=True)]
    if '"' in body:
        _refuse_swallowed_rows(columns, irregular, delimiter, first)
    return Cells(columns, lines_read, layout.names, layout.units, notices, separator)


def _arrow_split(encoded: bytes, delimiter: str, width: int) -> tuple[list[pa.Array], dict[int, str]]:
    """The columns of the rows that have `width` fields, and the other rows' text by their place."""
    irregular: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    names = [str(i) for i in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(encoded),
        # Arrow numbers the rows only when it reads on one thread.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in encoded,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns], irregular


def _fit(row: Row, width: int, line: int, separator: str) -> Row:
    """A row whose count of fields differs from the table's, if its meaning is still clear."""
    aligned = not separator.strip(" ")
    if row and not any(map(is_number, row)):
        return [separator.join(row[: filled(row)])]  # a remark, or a stray word
    if filled(row) > width or (aligned and 0 < filled(row) < width):
        raise ValueError(f"line {line} has {filled(row)} field(s), but the table has {width} columns")
    return row


def _refuse_swallowed_rows(
    columns: list[pa.Array], irregular: dict[int, str], delimiter: str, first: int
) -> None:
    """A quote that is never closed takes the following rows into its cell."""
    gap = re.escape(delimiter)
    whole_row = rf"[\r\n](?:[^\r\n{gap}]*{gap}){{{min(len(columns) - 1, 100)}}}"
    places = [i for i, text in irregular.items() if text.count('"') % 2 and re.search(r"[\r\n].", text)]
    wrapped = (column for column in columns if holds(column, "\n") or holds(column, "\r"))
    places += [pc.index(pc.match_substring_regex(column, whole_row), True).as_py() for column in wrapped]
    if found := [place for place in places if place >= 0]:
        raise ValueError(f"line {first + min(found)} opens a quote that is not closed on that line")
