"""Choosing a text file's separator, and laying out its first lines."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from eqsift.tables.cells import MISSING, is_mostly_numbers, is_number
from eqsift.tables.layout import SAMPLE_ROWS, Layout, Row, find_layout, number_block

WIDE_GAP = "  "
_SEPARATORS = ["\t", ";", "|", ",", " ", WIDE_GAP]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
GAP = re.compile(r"[ \t]{2,}|\t")
# A spreadsheet's heading may be wrapped inside its quotes.
_LINE = re.compile(r'(?=[\s\S])(?:(?<![^,;\t\r\n])"[^"]{0,100}"(?![^,;\t\r\n])|[^\r\n])*+(?:\r\n?|\n)?')
_LINES_OF_NUMBERS = 200
"""This many lines with digits in them are enough to judge a file, or fewer if they are long."""
_SAMPLE_CHARACTERS = 50_000
_LONGEST_LINE = 500_000


@dataclass(frozen=True)
class Dialect:
    """How a file is written."""

    separator: str
    comment: str
    """The pattern of the mark that starts a comment."""
    layout: Layout
    offset: int
    """The count of characters above the data."""


def find_dialect(text: str, separator: str | None, decimal: str | None, header: int | None) -> Dialect:
    """Judge a file by its first lines, within what the user has said of it."""
    head = _Head.of(text, header or 0)
    if separator is None and head.lines and (declared := re.match(r'"?sep=(.)', head.lines[0])):
        separator, head.lines[0] = declared[1], ""
    if separator is None:
        separator, layout = _choose_separator(head, decimal, header)
    else:
        separator = _SEPARATOR_NAMES.get(separator, separator)
        if len(separator.encode()) != 1 or separator in '\r\n"':
            raise ValueError(f"the separator must be one character, 'tab' or 'space', not {separator!r}")
        layout = head.layout(separator, header)
    return Dialect(separator, head.comment, layout, sum(head.lengths[: layout.start]))


def split_line(line: str, separator: str) -> Row:
    """The fields of one line."""
    line = " ".join(re.split(r"[\r\n]+", line.rstrip("\r\n")))
    if separator == WIDE_GAP:
        return GAP.split(line.strip())
    if separator == " ":
        line = line.replace("\t", " ").strip(" ")
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise ValueError(f"cannot split the line that starts {line[:30]!r}: {error}") from None


@dataclass
class _Head:
    """A file's first lines."""

    lines: list[str]
    lengths: list[int]
    comment: str
    """The pattern of the mark that starts a comment."""

    @classmethod
    def of(cls, text: str, header: int) -> "_Head":
        lines: list[str] = []
        with_digits = size = 0
        for match in _LINE.finditer(text):
            lines.append(match[0])
            with_digits += len(lines) > header and bool(re.match(r"(?![#%])\D*\d", match[0]))
            if len(match[0]) > _LONGEST_LINE:
                raise ValueError(
                    f"line {len(lines)} is longer than the limit of {_LONGEST_LINE:,} characters"
                )
            size += len(match[0]) * (len(lines) > header)
            is_enough = with_digits == _LINES_OF_NUMBERS or (with_digits >= 8 and size > _SAMPLE_CHARACTERS)
            if is_enough or len(lines) == header + SAMPLE_ROWS:
                break
        last = [line for line in lines if line.strip()][-50:]
        rows_are_labelled = 2 * sum(bool(re.match(r"#\w+[,;\t ]+[-+.\d]", line)) for line in last) > len(last)
        errors = "|".join(re.escape(cell[1:]) for cell in sorted(MISSING) if cell.startswith("#"))
        hash_mark = r"#(?!\w)" if rows_are_labelled else f"#(?!{errors})"
        return cls(lines, [len(line) for line in lines], rf"[ \t]*(?:{hash_mark}#*|%+(?![\w,;\t])|//)")

    def rows(self, separator: str) -> list[Row]:
        is_comment = re.compile(self.comment).match
        return [[] if is_comment(line) else split_line(line, separator) for line in self.lines]

    def layout(self, separator: str, header: int | None) -> Layout:
        rows = self.rows(separator)
        marks = {index: re.match(self.comment, line) for index, line in enumerate(self.lines)}
        comments = {
            i: split_line(self.lines[i][mark.end() :], separator) for i, mark in marks.items() if mark
        }
        if separator == " " and (data := number_block(rows)[0]):
            width = len(rows[data[0]])
            rows[: data[0]] = [_rejoin(self.lines[i], row, width) for i, row in enumerate(rows[: data[0]])]
            comments = {i: _rejoin(self.lines[i].lstrip("#%/ "), row, width) for i, row in comments.items()}
        elif separator != " " and not any(map(any, rows[: max(number_block(rows)[0][:1], default=0)])):
            # "% yield,time" names columns.
            comments |= {
                i: split_line(self.lines[i], separator) for i in comments if self.lines[i][:1] == "%"
            }
        return find_layout(rows, comments, header, separator)


def _rejoin(line: str, words: Row, width: int) -> Row:
    """Names with spaces in them, such as `Temp (°C)`, over space-aligned columns."""
    if len(words) <= width:
        return words
    with_brackets = re.findall(r"\S+(?: (?:\([^)]*\)|\[[^]]*\]|%(?!\S)))*", line)
    return next((row for row in (split_line(line, WIDE_GAP), with_brackets) if len(row) == width), words)


def _candidates(head: _Head, decimal: str | None) -> Iterator[tuple[str, int]]:
    """Each separator that yields columns of numbers, and its count of rows: 0 if they stick together."""
    lines = [line for line in head.lines if not re.match(head.comment, line)]
    last = next((line for line in reversed(lines) if is_mostly_numbers(line)), None)
    commas_last = decimal == "," or _has_aligned_decimal_commas(head)
    for separator in sorted(_SEPARATORS, key=lambda separator: commas_last and separator == ","):
        if separator.strip(" ") and not any(separator in line for line in lines):
            continue
        rows = head.rows(separator)
        data, numeric = number_block(rows)
        if not numeric or (len(rows[data[0]]) == 1 and separator != " "):
            continue
        # Details above the table can hold a separator that the table itself lacks.
        if (
            last
            and len(row := split_line(last, separator)) == 1
            and not is_number(row[0])
            and separator != " "
        ):
            continue
        if sum(any(map(str.isdigit, "".join(row))) for row in rows[data[0] :]) > 4 * len(data):
            continue
        below = rows[data[0] :]
        stuck = sum(any(map(_is_several_numbers, row)) for row in below)
        yield separator, len(data) if 2 * stuck <= len(data) else 0


def _has_aligned_decimal_commas(head: _Head) -> bool:
    """Whether spaces divide columns of numbers, and every comma in them is a decimal mark."""
    lines = [line.split() for line in head.lines if not re.match(head.comment, line)]
    lines = [words for words in lines if any(re.search(r"\d,", word) for word in words)]
    return bool(lines) and all(
        sum(map(is_number, words)) > 1 and all(re.fullmatch(r"[^,]*|[-+−]?\d+,\d[-+\deE]*", w) for w in words)
        for words in lines
    )


def _is_several_numbers(cell: str) -> bool:
    parts = re.split(r"[\s;|]+", cell)
    return len(parts) > 1 and not is_number(cell) and is_number(parts[0]) and is_number(parts[-1])


def _choose_separator(head: _Head, decimal: str | None, header: int | None) -> tuple[str, Layout]:
    doubtful = []
    for separator, row_count in _candidates(head, decimal):
        if not row_count:
            doubtful.append(separator)
            continue
        # Labels with spaces in them, such as "Run 1", can stand in space-aligned columns.
        wide_count = dict(_candidates(head, decimal)).get(WIDE_GAP, 0) if separator == " " else 0
        if wide_count > row_count:
            continue
        try:
            return separator, head.layout(separator, header)
        except ValueError:
            if not wide_count:
                raise
    if len(doubtful) > 1:
        choices = " or ".join(map(repr, doubtful))
        raise ValueError(f"the fields could be divided by {choices}; set the separator option (--separator)")
    separator = doubtful[0] if doubtful else max(_SEPARATORS[:4], key="".join(head.lines).count)
    return separator, head.layout(separator, header)
