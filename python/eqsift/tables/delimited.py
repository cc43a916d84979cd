"""Text files: having Arrow split the fields."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from mmap import mmap

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eqsift.tables.cells import MISSING, Cells, Row, columns_of, filled, holds, is_number, is_word, matches
from eqsift.tables.decimal_mark import evident_mark
from eqsift.tables.dialect import GAP, WIDE_GAP, Dialect, find_dialect, split_line
from eqsift.tables.numbers import plain_numbers

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE = re.compile(rb"(?s:.{65536})(?:[^\n]*+\n){60}")


def read_delimited(
    raw: bytes | mmap, separator: str | None, decimal: str | None, header: int | None, encoding: str | None
) -> Cells:
    """The cells of a CSV, TSV or space-aligned file."""
    if (sample_lines := _SAMPLE.match(raw, 0, len(raw) // 4)) and (cut := sample_lines.end()):
        with suppress(ValueError):
            sample = _decode(raw[:cut], encoding)
            dialect = find_dialect(sample, separator, decimal, header)
            if cells := _read_regular(raw, cut, sample[dialect.offset :], dialect, decimal):
                return cells
    text = _decode(raw[:], encoding)
    dialect = find_dialect(text, separator, decimal, header)
    return _split_body(text[dialect.offset :], dialect)


def _decode(raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except LookupError:
            raise ValueError(
                f"there is no encoding {encoding!r}; some are shift_jis, gbk and cp1251"
            ) from None
        except UnicodeError:
            raise ValueError(f"this is not text in the encoding {encoding!r}") from None
    # Its ranking is made for prose, and takes "Δt (µs)" in UTF-8 for Windows-1252. Ours is the list's order.
    found = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=10)
    text = str(min(found, key=lambda match: _ENCODINGS.index(match.encoding), default="\0"))
    if "\0" in text:
        raise ValueError(
            "this is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or Parquet; "
            "for other text, set the encoding option (--encoding)"
        )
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
    if seen.faults or seen.commented_headers:
        return None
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
    if any(holds(columns[0], c) for c in "#%/") and matches(columns[0], "^ *(#|%|//)").any():
        return None
    layout = dialect.layout
    if has_quotes:
        _refuse_swallowed_rows(columns, {}, dialect.separator, layout.start + 1)
    lines = np.arange(layout.start + 1, layout.start + 1 + len(table))
    return replace(seen, columns=columns, lines=lines, decimal=mark if any(marks) else None)


def _split_body(body: str, dialect: Dialect) -> Cells:
    separator, layout = dialect.separator, dialect.layout
    notices, first, headers, faults = list(layout.notices), layout.start + 1, [], {}
    if "#" in body or "%" in body or "/" in body:
        body = io.StringIO(body, newline=None).read()
        comments = list(re.finditer(rf"(?m)^{dialect.comment}(.*)", body))
        if comments:
            notices.append(f"skipped {len(comments)} comment line{'s' * (len(comments) > 1)} among the data")
            others = islice((comment for comment in comments if _renames_columns(comment, dialect)), 1)
            headers = [first + body.count("\n", 0, comment.start()) for comment in others]
            body = comments[0].re.sub("", body)
    encoded, delimiter = body.encode(), separator
    if separator == " ":
        encoded = b"\n".join(b" ".join(line.split()) for line in encoded.splitlines())
    elif separator == WIDE_GAP:
        lines = (GAP.sub("\t", line.strip()) for line in io.StringIO(body, newline=None))
        encoded, delimiter = "\n".join(lines).encode(), "\t"
    columns, irregular = _arrow_split(encoded + b"\n" * (not encoded), delimiter, layout.width)
    lines_read = np.arange(first, first + len(columns[0]) + len(irregular))
    if irregular:
        rows = [split_line(text, delimiter) for text in irregular.values()]
        faults = {
            first + i: f"has {filled(row)} field(s), but the table has {layout.width} columns"
            for i, row in zip(irregular, rows, strict=True)
            if _is_misfit(row, layout.width, separator)
        }
        # A remark stays whole.
        rows = [row if any(map(is_number, row)) else [separator.join(row[: filled(row)])] for row in rows]
        places = np.fromiter(irregular, np.int64)
        order = np.argsort(
            np.concatenate([np.delete(np.arange(len(lines_read)), places), places]), kind="stable"
        )
        extra = columns_of(rows, layout.width)
        columns = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra, strict=True)]
    if '"' in body:
        _refuse_swallowed_rows(columns, irregular, delimiter, first)
    cells = Cells(columns, lines_read, layout.names, layout.units, notices, layout.numeric, separator)
    return replace(cells, faults=faults, commented_headers=headers)


def _renames_columns(comment: re.Match[str], dialect: Dialect) -> bool:
    """Whether a comment among the data is the header of another table, and no remark of as many words."""
    layout, row = dialect.layout, split_line(comment[1], dialect.separator)
    names, row = [name.lstrip("% ") for name in layout.names or [] if name], [cell for cell in row if cell]
    if len(row) != len(names) or row in (names, layout.units) or not all(map(is_word, row)):
        return False
    is_remark = all(re.fullmatch("[a-z]{3,}", word) for word in row) and min(map(len, names)) < 3
    return bool(set(row) & set(names)) or (layout.is_commented and not is_remark)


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


def _is_misfit(row: Row, width: int, separator: str) -> bool:
    """Whether a row with another count of fields than the table's leaves open which number is which."""
    is_aligned = not separator.strip(" ")
    return any(map(is_number, row)) and (filled(row) > width or (is_aligned and filled(row) < width))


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
