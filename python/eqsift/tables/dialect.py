"""Choosing a text file's separator, and laying out its first lines."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from eqsift.columns.stamps import are_stamps
from eqsift.tables.cells import MISSING, Kind, Row, is_number, kind_of
from eqsift.tables.layout import SAMPLE_ROWS, Layout, find_layout
from eqsift.tables.shape import find_shape

WIDE_GAP = "  "
_SEPARATORS = ["\t", ";", "|", ",", " ", WIDE_GAP]
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
GAP = re.compile(r"[ \t]{2,}|\t")
# A spreadsheet's heading may be wrapped inside its quotes.
_LINE = re.compile(r'(?=[\s\S])(?:(?<![^,;\t\r\n])"[^"]{0,100}"(?![^,;\t\r\n])|[^\r\n])*+(?:\r\n?|\n)?')
_MAY_BE_DATA = re.compile(r'[ \t",;|+.-]*\d|(?![#%] )(?>.*?[,;|\t ]"?[-+]?\.?\d){2}')
"""A line that starts with a number or has two. A detail has a name and one value."""
_LIKE_LINES = 100
"""This many like lines with digits in them are enough to judge a file, or fewer if they are long."""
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
        outlines: Counter[str] = Counter()
        size = 0
        for match in _LINE.finditer(text):
            lines.append(line := match[0])
            if len(line) > _LONGEST_LINE:
                raise ValueError(
                    f"line {len(lines)} is longer than the limit of {_LONGEST_LINE:,} characters"
                )
            if len(lines) > header and _MAY_BE_DATA.match(line):
                outline = re.sub(r"[^,;|\t]+", "", line) + str(line.lstrip(' "-+.')[:1].isdigit())
                outlines[outline] += 1
                size += len(line)
                if outlines[outline] >= (8 if size > _SAMPLE_CHARACTERS else _LIKE_LINES):
                    break
            if len(lines) == header + SAMPLE_ROWS:
                break
        return cls(lines, [len(line) for line in lines], _comment_mark(lines))

    def rows(self, separator: str) -> list[Row]:
        is_comment = re.compile(self.comment).match
        return [[] if is_comment(line) else split_line(line, separator) for line in self.lines]

    def layout(self, separator: str, header: int | None) -> Layout:
        rows, shape = self.rows(separator), None
        texts = {
            i: line[m.end() :] for i, line in enumerate(self.lines) if (m := re.match(self.comment, line))
        }
        if separator != " ":
            texts |= {
                i: self.lines[i] for i in texts if re.match("% ?[^% ]", self.lines[i])
            }  # "% yield,time"
        comments = {i: split_line(text, separator) for i, text in texts.items()}
        if separator == " " and (shape := find_shape(rows)):
            rows = [_rejoin(line, row, shape.width) for line, row in zip(self.lines, rows, strict=True)]
            comments = {i: _rejoin(texts[i], row, shape.width) for i, row in comments.items()}
        spaced = {i for i, line in enumerate(self.lines) if separator + " " in line}
        prose = spaced if 2 * len(spaced) <= sum(map(any, rows)) else set()
        return find_layout(rows, comments, header, separator, prose)


def _comment_mark(lines: list[str]) -> str:
    """Where the rows start with labels, `#1` is one of them. Elsewhere it starts a row that is struck out."""
    not_comments = [re.escape(cell[1:]) for cell in sorted(MISSING) if cell.startswith("#")]
    starts = [match[1] for line in lines if (match := re.match(r'\s*"?(# ?\w+|[^\s,;|"#%]+).*\d', line))]
    labels = [start for start in starts if not is_number(start)]
    plain = [start for start in starts if start[0] != "#"]
    if 2 * sum(map(is_number, plain)) <= len(plain):
        codes = {match[0] for start in plain if (match := re.match(r"[A-Za-z]+(?=\d)", start))}
        struck_out = "".join(f"(?!{code}\\d)" for code in sorted(codes))
        not_comments.append(rf"(?: ?|{struck_out}[A-Za-z]+)\d[-.\w]*(?:[,;|\t]| +[-+.\d])")
        if 2 * sum(re.match(r"#\w", label) is not None for label in labels[-50:]) > len(starts[-50:]):
            not_comments.append(r"\w")
    return rf"[ \t]*(?:#(?!{'|'.join(not_comments)})#*|%+(?![\w,;\t])|//)"


def _rejoin(line: str, words: Row, width: int) -> Row:
    """Names with spaces in them, such as `Temp (°C)`, over space-aligned columns."""
    if len(words) <= width or any(map(is_number, words)):
        return words
    with_brackets = re.findall(r"\S+(?: (?:\([^)]*\)|\[[^]]*\]|%(?!\S)))*", line)
    return next((row for row in (split_line(line, WIDE_GAP), with_brackets) if len(row) == width), words)


@dataclass(frozen=True)
class _Split:
    """The table that one separator finds."""

    rows: set[int]
    weight: float
    is_stuck: bool
    """Whether most rows have several numbers in one field."""

    @classmethod
    def by(cls, separator: str, head: _Head) -> "_Split | None":
        if separator.strip(" ") and not any(separator in line for line in head.lines):
            return None
        rows = head.rows(separator)
        shape = find_shape(rows)
        if shape is None or (shape.width == 1 and separator != " "):
            return None
        data = {index for index, row in enumerate(rows) if len(row) == shape.width and shape.fits(row)}
        stuck = sum(any(map(_is_several_numbers, rows[index])) for index in data)
        return cls(data, shape.weight, 2 * stuck > len(data))


def _has_aligned_decimal_commas(head: _Head) -> bool:
    """Whether spaces divide columns of numbers, and every comma in them is a decimal mark."""
    lines = [line.split() for line in head.lines if not re.match(head.comment, line)]
    if any(re.search(r"[^\W\d],[^\W\d]", word) for words in lines for word in words):
        return False  # commas divide the names
    lines = [words for words in lines if any(re.search(r"\d,", word) for word in words)]
    return bool(lines) and all(
        sum(map(is_number, words)) > 1 and all(re.fullmatch(r"[^,]*|[-+−]?\d+,\d[-+\deE]*", w) for w in words)
        for words in lines
    )


def _is_several_numbers(cell: str) -> bool:
    if kind_of(cell) is not Kind.WORD:
        return False
    parts = re.split(r"[\s;|]+", cell)
    return len(parts) > 1 and is_number(parts[0]) and is_number(parts[-1]) and not are_stamps([cell])


def _choose_separator(head: _Head, decimal: str | None, header: int | None) -> tuple[str, Layout]:
    """Of the separators that split the weightiest table, the one that is least often part of a cell."""
    commas_last = decimal == "," or _has_aligned_decimal_commas(head)
    order = sorted(_SEPARATORS, key=lambda separator: commas_last and separator == ",")
    splits = {separator: split for separator in order if (split := _Split.by(separator, head))}
    clean = {separator: split for separator, split in splits.items() if not split.is_stuck}
    if clean:
        table = max(clean.values(), key=lambda split: split.weight).rows
        separator = next(key for key, split in clean.items() if 2 * len(split.rows & table) >= len(table))
        # Labels with spaces in them, such as "Run 1", can stand in space-aligned columns.
        if separator == " " and WIDE_GAP in clean:
            if len(clean[" "].rows) >= len(clean[WIDE_GAP].rows):
                with suppress(ValueError):
                    return " ", head.layout(" ", header)
            separator = WIDE_GAP
    elif len(splits) > 1:
        choices = " or ".join(map(repr, splits))
        raise ValueError(f"the fields could be divided by {choices}; set the separator option (--separator)")
    else:
        separator = next(iter(splits), max(_SEPARATORS[:4], key="".join(head.lines).count))
    return separator, head.layout(separator, header)
