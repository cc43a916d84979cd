"""Workbooks and Parquet files."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_typed_text_does_not_change_how_number_cells_are_read(read):
    content = saved(book_of(["y"], [2.125], ["7,25"], [4.875], [1000]))
    assert (
        read(content)["y"].tolist() == read(content, decimal=",")["y"].tolist() == [2.125, 7.25, 4.875, 1000]
    )


def test_a_percent_cell_reads_as_it_is_shown(read):
    book = book_of(["share", "marked"], [0.07, 7], [1, 8], ["5,5%", 9])
    for share, marked in book.active.iter_rows():
        share.number_format, marked.number_format = "0.0%", '0"%"'
    table = read(saved(book))
    assert (np.asarray(table).tolist(), table.units) == ([[7, 7], [100, 8], [5.5, 9]], {"share": "%"})


def test_merged_cells_hold_for_each_of_their_rows(read):
    book = book_of(["Title"], ["T", "x", "y"], [None, "ms", "mV"], [300, 1, 2], [None, 2, 3], [310, 1, 5])
    for cells in ("A1:C1", "A2:A3", "A4:A5"):
        book.active.merge_cells(cells)
    table = read(saved(book))
    assert (table["T"].tolist(), table.units) == ([300, 300, 310], {"x": "ms", "y": "mV"})


def test_an_ods_file_has_percent_and_merged_cells_too(read):
    def cell(kind, value, more=""):
        typed = f'office:value-type="{kind}" ' + f'office:value="{value}"' * (kind != "string")
        return f"<table:table-cell {typed} {more}><text:p>{value}</text:p></table:table-cell>"

    rows = [
        cell("string", "T") + cell("string", "y"),
        cell("float", 300, 'table:number-rows-spanned="2"') + cell("percentage", 0.25),
        "<table:covered-table-cell/>" + cell("percentage", 0.5),
    ]
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="a">{body}</table:table>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content {' '.join(spaces)}>{sheet}</office:document-content>"
        )
    assert np.asarray(read(file.getvalue())).tolist() == [[300, 25], [300, 50]]


def test_a_hidden_sheet_is_read_only_by_name(read):
    book = book_of(["x"], [1], [2])
    hidden = book.create_sheet("lookup")
    hidden["A1"], hidden["A2"], hidden.sheet_state = "k", 7, "hidden"
    assert (read(saved(book)).columns, read(saved(book), sheet="lookup").columns) == (["x"], ["k"])


def test_totals_and_notes_beside_a_table_are_left_out(read):
    rows = [[None, x, x * x + 0.5] for x in range(1, 9)]
    rows[0] += [None, "slope", 9]
    table = read(saved(book_of([None, "x", "y"], *rows, [None, "Total", 208])))
    assert (table.columns, len(table)) == (["x", "y"], 8)


@pytest.mark.parametrize(
    ("index", "first"),
    [
        (pd.RangeIndex(5, 20, 5, name="t"), {"t": [5, 10, 15]}),
        (pd.Index([0.5, 2, 3]), {"index": [0.5, 2, 3]}),
        (
            pd.MultiIndex.from_arrays([[1, 1, 2], [3, 4, 3]], names=["a", "b"]),
            {"a": [1, 1, 2], "b": [3, 4, 3]},
        ),
    ],
)
def test_a_frames_index_comes_first(read, index, first):
    table = read(pd.DataFrame({"y": [1.0, 4, 8]}, index=index).to_parquet())
    assert [(name, table[name].tolist()) for name in table.columns] == [*first.items(), ("y", [1, 4, 8])]


def test_durations_are_seconds_and_bytes_are_left_out(read):
    columns = {
        "raw": pa.array([b"\xff", b"\0"], pa.large_binary()),
        "t": pa.array([500, 1500], pa.duration("ms")),
    }
    pyarrow.parquet.write_table(pa.table(columns | {"tags": [[1], []], "y": [3, 4]}), file := io.BytesIO())
    table = read(file.getvalue())
    assert (np.asarray(table).tolist(), table.units) == ([[0.5, 3], [1.5, 4]], {"t": "s"})
