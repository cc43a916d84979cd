import bz2
import gzip
import io
import lzma
import random
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from eqsift import read_table

NAMES = ["mass", "Temp (°C)", "yield %"]
VALUES = [[1.5, -20.25, 3.0], [1250.5, 0.001, 1500.0], [2.0, 37.0, 0.125]]
HEADER = "mass,Temp (°C),yield %\n"
BODY = "1.5,-20.25,3\n1250.5,0.001,1500\n2,37,0.125\n"
CLEAN = HEADER + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = "   1.5  -20.25      3\n1250.5   0.001   1500\n     2      37  0.125\n"


def as_lists(table):
    return {name: values.tolist() for name, values in table.numbers.items()}


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return saved.getvalue()


FRAME = pd.DataFrame(VALUES, columns=NAMES)
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas in quotes": "".join('"' + row.replace(";", '","') + '"\n' for row in GERMAN.splitlines()),
    "decimal commas, aligned": "mass  Temp (°C)  yield %\n" + ALIGNED.replace(".", ","),
    "thousands points": GERMAN.replace("1250", "1.250").replace("1500", "1.500"),
    "thousands spaces": GERMAN.replace("1250", "1\u00a0250").replace("1500", "1 500"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("1500", '"1,500"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "title": "Run 7, second try\n\n" + CLEAN,
    "title touching the header": "Run 7\n" + CLEAN,
    "padded title": "Run 7,,\n,,\n" + CLEAN,
    "details": "Operator;Ann\n" + "Rate;100\nGain;2\n" * 3 + "\n" + CLEAN,
    "group names": "in,in,out\n" + CLEAN,
    "merged group names": "in,,out\n" + CLEAN,
    "comments": "# a, b\n" + CLEAN.replace("\n2,", '\n# odd, "see log\n#9,9,9\n2,'),
    "commented header": "# Run 7\n# " + CLEAN,
    "units": HEADER + "kg,°C,%\n" + BODY,
    "units after a gap": HEADER + "\nkg,°C,%\n" + BODY,
    "units with a one": HEADER + "kg,K,1\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": HEADER + BODY.replace("\n", ",\n"),
    "trailing separators in the header": HEADER.replace("\n", ",,\n") + BODY,
    "one trailing separator": CLEAN.replace("1500", "1500,"),
    "leading separators": "".join("," + row for row in CLEAN.splitlines(True)),
    "spaces": CLEAN.replace(",", " , "),
    "sep line": "sep=;\n" + GERMAN,
    "aligned": "  mass  Temp (°C)  yield %\n" + ALIGNED,
    "aligned under a rule": "mass Temp (°C) yield %\n---- ---- ----\n" + ALIGNED,
    "markdown": "|mass|Temp (°C)|yield %|\n|---|---:|---|\n"
    + "".join(f"|{a}|{b}|{c}|\n" for a, b, c in VALUES),
    "fenced": f"```csv\n{CLEAN}```\n",
    "typographic minus": CLEAN.replace("-", "−"),
    "fortran exponent": CLEAN.replace("1500", "1.5D+03"),
    "remark below": CLEAN + "\nMeasured on Monday, in the rain\n",
    "totals below": "run," + HEADER + "".join("a," + row for row in BODY.splitlines(True)) + "Total,9,9,9\n",
    "numbers above, details below": f"2024,1\nPoints,3\n{CLEAN}\n[Run]\nOperator,Ann\nGain,2\nRange,1,5,V\n",
    "long list of details": "".join(f"Setting {chr(65 + i % 26)} = {i}\n" for i in range(300)) + CLEAN,
    "end mark": CLEAN + "END\n",
    "repeated header": CLEAN.replace("\n2,", f"\n{HEADER}2,"),
    "title with commas": "Run 7, rig B, June\n" + CLEAN,
    "full-width digits": CLEAN.replace("37", "３７"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(GERMAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(run=CLEAN),
    "pandas index": FRAME.to_csv(),
    "r row names": '"mass" "Temp (°C)" "yield %"\n'
    + "".join(f'"{i + 1}" {a} {b} {c}\n' for i, (a, b, c) in enumerate(VALUES)),
    "parquet": FRAME.set_index(pd.Index([7, 3, 4])).to_parquet(),
    "xlsx": workbook(
        notes=[["Read me"]], data=[["Run 7"], [], [None, *NAMES], *([None, *r] for r in VALUES)]
    ),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(read, form):
    table = read(SAME_TABLE[form])
    assert table.columns == NAMES
    assert np.asarray(table).tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2\n3,4.5\n", {"x0": [1, 3], "x1": [2, 4.5]}),
        ("1,5;2,5\n3,5;4\n", {"x0": [1.5, 3.5], "x1": [2.5, 4]}),
        ("1,5 2,5\n3,5 4,5\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}),
        ("x\n1.5\n2\n", {"x": [1.5, 2]}),
        ("x,y\n1,2\n", {"x": [1], "y": [2]}),
        ("m,s\n1,2\n", {"m": [1], "s": [2]}),
        ("Na,inf\n1,2\n", {"Na": [1], "inf": [2]}),
        ("Δt (µs);y\n1,5;2\n", {"Δt (µs)": [1.5], "y": [2]}),
        ("m, kg;v, m/s\n1,5;2,5\n", {"m, kg": [1.5], "v, m/s": [2.5]}),
        ("% yield,t\n1,2\n", {"% yield": [1], "t": [2]}),
        ("x,y\n1.234,5\n2.345,6\n", {"x": [1.234, 2.345], "y": [5, 6]}),
        ("x;y\n1,234;0,5\n2,345;6\n", {"x": [1.234, 2.345], "y": [0.5, 6]}),
        ('x,y\n"1,234",0.5\n12,6\n', {"x": [1234, 12], "y": [0.5, 6]}),
        ("run  x\nRun 1  5\nRun 2  6\n", {"x": [5, 6]}),
        ("run\tx\nRun 1\t5\nRun 2\t6\n", {"x": [5, 6]}),
        ("star  x\nSirius  5\nAlpha Cen  6\nVega  7\n", {"x": [5, 6, 7]}),
        ("run id,x\nRun 1,5\nRun 2,6\n", {"x": [5, 6]}),
        ("id,x\n#1,5\n#2,6\n", {"x": [5, 6]}),
        ("id,x\nQC,4\n#1,5\nBlank,0\n#A2,6\n", {"x": [4, 5, 0, 6]}),
        ("id,x\nS1,4\n#S2,5\nS3,6\n", {"x": [4, 6]}),
        ("Run 2, bench C\n% water,T\n1,2\n", {"% water": [1], "T": [2]}),
        ("Run 2\tbench C\n% water\ty\n1\t2\n", {"% water": [1], "y": [2]}),
        ("t,5%,10 mM\n1,2,3\n4,5,7\n", {"t": [1, 4], "5%": [2, 5], "10 mM": [3, 7]}),
        ("x;y\n1.989e30;0,5\n2.125e3;1\n", {"x": [1.989e30, 2125], "y": [0.5, 1]}),
        (
            "DATE\t21/03/04\nSTEP\t2\nN\t3\nDATA\n1\t5\n2\t6\n3\t8\n\nGain\t2\n",
            {"x0": [1, 2, 3], "x1": [5, 6, 8]},
        ),
        (">>Begin<<\n1\t5\n2\t6\n>>End<<\n", {"x0": [1, 2], "x1": [5, 6]}),
        ("day,y\n1 May 2026,3\n2 May 2026,5\n", {"y": [3, 5]}),
        ("x,y\n#N/A,5\n1,6\n", {"x": [1], "y": [6]}),
        ("x,y,note\n1,2\n3,4,odd\n5,6\n", {"x": [1, 3, 5], "y": [2, 4, 6]}),
        ('x,note\n1,"two\nlines"\n3,a;b\n', {"x": [1, 3]}),
        ('"mass\n(kg)",y\n1,2\n3,4\n', {"mass (kg)": [1, 3], "y": [2, 4]}),
        ("day,x\n2024-01-02 10:00,1\n2024-01-03 11:00,2\n", {"x": [1, 2]}),
        ("x\t\ty\n1\t\t2\n3\t\t4\n", {"x": [1, 3], "y": [2, 4]}),
        ("# t x\n# s m\n0 1\n2 3\n", {"t": [0, 2], "x": [1, 3]}),
        (workbook(a=[["x", "y"], [1.234, "2,5"], [2.345, "3"]]), {"x": [1.234, 2.345], "y": [2.5, 3]}),
    ],
)
def test_forms_that_are_easily_misread(read, content, expected):
    assert as_lists(read(content)) == expected


@pytest.mark.parametrize(
    ("content", "message", "option", "expected"),
    [
        (
            "x;y\n1,234;5\n2,345;6\n",
            "line 2.*'1,234'.*--decimal",
            {"decimal": ","},
            {"x": [1.234, 2.345], "y": [5, 6]},
        ),
        (
            "x;y\n1.234;0,5\n12;6\n",
            "line 2.*'1.234'.*--decimal",
            {"decimal": ","},
            {"x": [1234, 12], "y": [0.5, 6]},
        ),
        ("x\ty\n1.200\t5\n", "--decimal", {"decimal": ","}, {"x": [1200], "y": [5]}),
        ("x;y\n1.234;5\n", "--decimal", {"decimal": "."}, {"x": [1.234], "y": [5]}),
        ("x\n1,5\n2,5\n", "--decimal", {"decimal": ","}, {"x": [1.5, 2.5]}),
        ("x\n1,5\n2,5\n3,5\n", "--decimal", {"decimal": ","}, {"x": [1.5, 2.5, 3.5]}),
        ("Gas data\nT V\n1 2\n", "--header", {"header": 2}, {"T": [1], "V": [2]}),
        (
            "x,y\n1,2\n3,4\n\nu,v\n5,6\n7,8\n",
            "line 5 starts a second table",
            {"header": 1},
            {"x": [1, 3], "y": [2, 4]},
        ),
        (
            "# t x\n1 2\n3 4\n# t y\n5 6\n7 8\n",
            "line 4 starts a second",
            {"header": 4},
            {"t": [5, 7], "y": [6, 8]},
        ),
        (
            "x,y,,u,v\n1,2,,3,4\n5,6,,7,8\n9,1,,,\n",
            "'u', 'v' stand apart",
            {"columns": ["x"]},
            {"x": [1, 5, 9]},
        ),
        ("Run 7\n4,2\n3,4\n", "--header", {"header": 0}, {"x0": [4, 3], "x1": [2, 4]}),
        ("t,400\n1,2\n3,4\n", "line 1.*--header", {"header": 1}, {"t": [1, 3], "400": [2, 4]}),
        ("0,1,2\n.5,.6,.7\n", "line 1.*--header", {"header": 1}, {"0": [0.5], "1": [0.6], "2": [0.7]}),
        ("left,right\nspeed,drag\n1,2\n", "--header", {"header": 2}, {"speed": [1], "drag": [2]}),
        (workbook(a=[["x"], [1]], b=[["y"], [2]]), "'a', 'b'.*--sheet", {"sheet": "b"}, {"y": [2]}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, message, option, expected):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert as_lists(read(content, **option)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("1," * 300_000, "line 1 is longer than the limit"),
        ("x,y\n", "no rows of numbers"),
        ("x,y\n1,2\n\n3,oops\n5,6\n", "line 4: 'oops' in column 'y'"),
        ("x,y\nabout 1,2\n3,4\n5,6\n", "line 2: 'about 1' in column 'x'"),
        ("x,y\noops,1\n3,4\n5,6\n", "line 2: 'oops' in column 'x'"),
        ("x,y\n1,2\nlost,failed\n3,4\n5,7\n6,9\n", "line 3"),
        ("x,y\n1,2\npaused\n3,4\n5,7\n", "line 3: 'paused'"),
        ("x,y\n1,2\n3,4\nblank,0.5\n", "line 4: 'blank'"),
        ("x,y\n1,<0.01\n2,0.2\n3,0.4\n", "line 2: '<0.01'.*limit"),
        ("x,y\n1,<0.01\n2,<0.01\n3,0.4\n", "line 2: '<0.01'.*limit"),
        ("x,y\n1,5%\n2,0.07\n3,9%\n", "line 3: '0.07'.*in %"),
        ("x\ty\n1\t2.250\n2\t2,5\n3\t2.875\n", "line 3: '2,5'"),
        ("x;y\n1;2,250\n2;2.5\n3;2,875\n", "line 3: '2.5'"),
        ('x,y\n1,2.5\n2,"2,625"\n3,2.75\n', "line 3: '2,625'.*--decimal"),
        (gzip.compress(CLEAN.encode())[:30], "cannot unpack"),
        (b"PAR1\x15 cut short", "cannot read the Parquet file"),
        ("x,y\n" + "1,2\n" * 5000 + "3,4 kg\n", "line 5002: '4 kg'"),
        ("x;y\n1,5;2\n2,5;3\n0.5;4\n", "line 4: '0.5'.*decimal mark"),
        ("x,y\n1,2\n3,inf\n", "line 3.*'y'.*infinite"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 field"),
        ("x,y\n1,2\n3,4\n5,6\n6,7,5\n", "line 5 has 3 field"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 1 has 2 field.*line 2 has 4"),
        ("x,y\n0,5,2\n1,5,4\n", "line 1 has 2 field"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n", "line 3 has 2 field"),
        ('x,note\n1,a\n2,"5 inch\n3,b\n4,c\n', "line 3 opens a quote"),
        ("x,y,x\n1,2,3\n", "columns 1 and 3 are both named 'x'"),
        ("x,y\n1,\n,2\n", "every row has a missing value"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"PK\x03\x04 cut short", "cannot read the workbook"),
        (workbook(a=[["x"], [1.5], [2.5], ["1,234"]]), "line 4: '1,234'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_file_is_refused_with_its_line(read, content, message):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize("seed", range(200))
def test_habits_in_any_combination_give_the_same_numbers(read, seed):
    choose = random.Random(seed).choice
    separator, decimal = choose([",.", ";.", ";,", "\t.", "\t,", " .", " ,"])
    names = ["Temp", "m", "v_0", "Größe", "N"][: choose([2, 3, 5])]
    kinds = [choose([[1, 20, -300], [0.5, -12.25, 1e-7], [1500.75, 2.5, 3e22]]) for _ in names]
    values = [[choose(kind) for kind in kinds] for _ in range(choose([3, 8, 60]))]
    label, end = choose([[], ["Io"]]), choose(["", separator])
    rows = [label + [repr(value).replace(".", decimal) for value in row] for row in values]
    headings = choose([[], [names], [names], [names, ["K", "kg", "m/s", "mm", "-"][: len(names)]]])
    lines = [separator.join(row) + end for row in [label + row for row in headings] + rows]
    lines.insert(choose(range(len(headings) + 1, len(lines))), choose(["", "# a gap"]))
    above = choose([[], ["Bench test of 12 May", ""], ["# rig 4, run 2; ok"]]) if headings else []
    text = choose(["\n", "\r\n", "\r"]).join([*above, *lines, *choose([[], [""], ["", "End of data"]])])
    table = read(text.encode(choose(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert np.asarray(table).tolist() == values
    assert table.columns == names or not headings


@pytest.mark.parametrize(
    ("last_line", "expected"),
    [
        ("Io;7;8,5", [7, 8.5]),
        ("Ä;n/a;n/a\n\nIo;7;8,5;\n\n", [7, 8.5]),
        ("Io;7,25;1.000,5", [7.25, 1000.5]),
        ("#Io;7;8,5", [1, 2.5]),
        ("Total;7;8,5", [1, 2.5]),
        ("Io;7;oops", "line 30002: 'oops'"),
        ("Io;1.234;8,5", "line 30002: '1.234'"),
        ("Io;7;inf", "line 30002: .*infinite"),
        ('"Io;7;8\nIo;7;8\nIo";7;8', "line 30002 opens a quote"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_end_of_a_long_file_is_read_with_the_same_care(read, last_line, expected, encoding):
    content = ("name;n;°C\n" + "Europa;1;2,5\n" * 30_000 + last_line).encode(encoding)
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read(content)
    else:
        table = read(content)
        assert table.columns == ["n", "°C"]
        assert np.asarray(table)[-1].tolist() == expected
        assert len(table) == 30_000 + (expected != [1, 2.5])


def test_units_are_offered(read):
    assert read("t,v,n\n[s],(m/s),-\n1,2,3\n").units == {"t": "s", "v": "m/s"}


def test_text_columns_and_gaps_are_reported(read, caplog):
    table = read("name,x,y,spare\nMars,1,2,\nVenus,n/a,4,\nEarth,5,,\nIo,7,8,\n")
    assert as_lists(table) == {"x": [1, 7], "y": [2, 8]}
    assert table["name"].tolist() == ["Mars", "Io"]
    assert table.lines.tolist() == [2, 5]
    for notice in ("text column 'name'", "empty column 'spare'", "dropped 2 of 4 rows"):
        assert notice in caplog.text


def test_faults_in_columns_that_are_not_asked_for_do_not_matter(read):
    content = "x,y,z\n1,,3\n4,5,oops\n,8,9\n"
    assert as_lists(read(content, columns=["X"])) == {"x": [1, 4]}
    np.testing.assert_equal(read(content, columns=["x"], drop_missing=False)["x"], [1, 4, np.nan])


def test_a_gap_in_a_single_column_can_be_kept(read):
    np.testing.assert_equal(read("x\n1\n\n3\n\n", drop_missing=False)["x"], [1, np.nan, 3])


def test_a_target_is_found_in_another_letter_case(read):
    table = read("t,T,Period,name\n1,2,3,Io\n")
    X, y = table.split("period")
    assert (X.column_names, y.tolist()) == (["t", "T"], [3])
    assert (y.name, type(y * 2), type(y.mean())) == ("Period", np.ndarray, np.float64)
    assert table.split("T")[1].tolist() == [2]
    with pytest.raises(ValueError, match="did you mean 'Period'"):
        table.split("Perod")
    with pytest.raises(ValueError, match="holds text"):
        table.split("name")


def test_numbers_are_read_to_the_bit(read):
    values = np.random.default_rng(0).normal(size=(9000, 2)) * 10.0 ** np.linspace(-30, 30, 9000)[:, None]
    content = "x;y\n" + "".join(f"{x!r};{y!r}\n" for x, y in values.tolist())
    assert np.array_equal(read(content), values)
    assert np.array_equal(read(content.replace(".", ",")), values)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode("cp1252"))))
    assert np.asarray(read_table("-")).tolist() == VALUES


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["2.5%", "10 %", "0"], [2.5, 10, 0], "%"),
        (['"$1,200"', "-$3", "($4)", "5"], [1200, -3, -4, 5], "$"),
        (['"2,5 €"', "3 €"], [2.5, 3], "€"),
        (["12 mg/L", "7.5 mg/L"], [12, 7.5], "mg/L"),
        (["1.5 ± 0.1", "2.25(3)", "3×10^2"], [1.5, 2.25, 300], None),
    ],
)
def test_numbers_with_something_beside_them(read, cells, values, unit):
    table = read("x,y\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)))
    assert (table.split()[1].tolist(), table.units.get("y")) == (values, unit)


def test_a_last_column_of_near_numbers_is_not_passed_over(read):
    with pytest.raises(ValueError, match=r"'z'.*'~1.5'.*--target"):
        read("x,y,z\n1,2,~1.5\n3,5,~2.5\n").split()


def test_an_encoding_can_be_named(read):
    content = "Масса,y\n1,2\n".encode("cp1251")
    assert read(content, encoding="cp1251").columns == ["Масса", "y"]
    for encoding, message in [("utf-8", "not text in the encoding"), ("klingon", "no encoding")]:
        with pytest.raises(ValueError, match=message):
            read(content, encoding=encoding)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("t > 0", [2, 3, 5]),
        ("0 < t <= 2 or site == 'c or d'", [2, 3, 5]),
        (["site != a", "Y < 9"], [3]),
        ("t >= y and t > 0", [2]),
        ("day < 2026-03-02", [1]),
    ],
)
def test_rows_are_chosen_by_a_condition(read, where, rows):
    lines = ["0,a,4", "1,a,1", "2,b,7", ",b,9", "5,c or d,9"]
    content = "n,day,t (s),site,y\n" + "".join(
        f"{i},2026-03-0{i},{line}\n" for i, line in enumerate(lines, 1)
    )
    assert read(content, where=where, columns=["n"])["n"].tolist() == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("x", "write it as in"),
        ("x > 9", "no row meets"),
        ("s == c", "holds 'a', 'b'"),
        ("s > 1", "holds text"),
    ],
)
def test_a_faulty_condition_is_named(read, where, message):
    with pytest.raises(ValueError, match=message):
        read("s,x\na,1\nb,2\n", where=where)


def test_a_slip_in_a_label_makes_no_class(read):
    labels = ["solid"] * 12 + ["Solid", "solid.", "Aa", "AA", "AA"]
    table = read("x,c\n" + "".join(f"{i},{label}\n" for i, label in enumerate(labels)))
    assert set(table.target("c", labels=True)) == {"solid", "Aa", "AA"}


def test_serial_numbers_of_dates_get_a_notice(read):
    assert "serial numbers" in read("Date,y\n45000.25,1\n45001.5,3\n").notices[0]
    assert not read("Time,y\n0.25,1\n45001.5,3\n").notices
