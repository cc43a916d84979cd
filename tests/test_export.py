"""Every operator in every language, checked by running the exported text."""

import csv
import ctypes
import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
import scipy.special
import sympy
from eqsift import Formula
from eqsift.export.mathml import to_mathml
from eqsift.export.tree import operators
from eqsift.export.typeset import Notation, typeset

ROWS = np.array([[0.25, 0.75], [0.625, -0.5], [-0.375, 2.0], [0.0, 0.5], [3.0, 1.25], [-800.0, 3.0]])
AWKWARD_NAMES = [
    *[
        "N",
        "E",
        "S",
        "I",
        "lambda",
        "exp",
        "pi",
        "Temp (°C)",
        "yield %",
        "λ",
        "Δt (µs)",
        "x²",
        "温度",
        "Größe",
    ],
    *[
        "xp",
        "numpy",
        "one",
        "special",
        "double",
        "fabs",
        "NAN",
        "M_PI",
        "_x",
        "2nd",
        "x1",
        "x_1",
        "theta_max",
    ],
    *[
        "C₁",
        "ϕ",
        "φ",
        "vₘₐₓ",
        "CO₂ rate",
        "k s⁻¹",
        "ẋ",
        "x̄",
        "ℓ",
        "∂u/∂t",
        "M☉",
        "f′",
        "Α",
        "𝑚",
        "R Ω",
        "T ℃",
    ],
    *["gamma", "gamma_function", "floor", "floored_mod", "getattr"],
    *["a*/b", "end\\", "two\nlines", "$a^b_{c}~&#", "</script><b>&amp;", '"quoted"', "=1+1", "%s {0}"],
]


def call(name, *arguments):
    if name.isalpha() and name != "neg":
        return f"{name}({', '.join(arguments)})"
    return f"-({arguments[0]})" if name == "neg" else f"({arguments[0]}) {name} ({arguments[1]})"


def cases():
    """Each operator on inputs, on constants, around other operators and inside them."""
    texts = [
        "-x**2",
        "(-x)**2",
        "2**-x",
        "x**y**2",
        "(y**2)**x",
        "x - -3",
        "x/3 + 1/3",
        "2*pi/3*x",
        "x/(2*pi)",
    ]
    texts += [
        "1.2345678901234567e-30*x",
        "-6.02e23/y",
        "x*2.5**y",
        "x/(y/(x + 4))",
        "-(x + y)*3",
        "7",
        "sqrt(2)",
    ]
    for name, row in operators().items():
        for arguments in [
            ("x", "y"),
            ("x - y", "y - x"),
            ("x/y", "y*y"),
            ("-x", "-y"),
            ("0.3", "y"),
            ("x", "3"),
        ]:
            texts.append(call(name, *arguments[: row["arity"]]))
        inner = call(name, *("x", "y")[: row["arity"]])
        texts += [f"y - ({inner})", f"y/(2 + y*({inner}))", f"-({inner})**2", f"({inner})/y", f"y/({inner})"]
    formulas = [Formula(text, ["x", "y"]) for text in dict.fromkeys(texts)]
    found = [(formula, ROWS[np.isfinite(formula(ROWS))]) for formula in formulas]
    return [(formula, rows) for formula, rows in found if len(rows)] + [awkward_case()]


def awkward_case():
    aliases = Formula("0", AWKWARD_NAMES).aliases.values()
    text = " + ".join(f"{weight}*{alias}" for weight, alias in enumerate(aliases, 2))
    formula = Formula(f"erf(abs({text})/1000) + min(N, 2)", AWKWARD_NAMES)
    return formula, np.random.default_rng(0).uniform(size=(2, len(AWKWARD_NAMES)))


CASES = cases()


def used(formula, rows):
    return rows[:, [formula.names.index(name) for name in formula.variables]]


def check(formula, rows, values):
    values = np.broadcast_to(np.asarray(values, dtype=float), len(rows))
    np.testing.assert_allclose(values, formula(rows), rtol=1e-11, atol=1e-300, err_msg=str(formula))


def run_python(library, cases, *flags):
    # PyPI's PyTorch brings gigabytes of CUDA, so CI has Debian's, which belongs to Debian's Python.
    python = sys.executable if find_spec(library.split(".")[0]) else "/usr/bin/python3"
    work = json.dumps([(formula.to_python(), used(formula, rows).T.tolist()) for formula, rows in cases])
    command = [python, Path(__file__).with_name("run_python_export.py"), library, *flags]
    environment = os.environ | {"JAX_ENABLE_X64": "1"}
    return json.loads(subprocess.check_output(command, input=work.encode(), env=environment))


def test_the_cases_cover_every_operator():
    assert {node.op for formula, _ in CASES for node in formula.nodes()} >= set(operators())


@pytest.mark.parametrize(
    "library",
    [
        "numpy",
        pytest.param("torch", marks=pytest.mark.full),
        pytest.param("jax.numpy", marks=pytest.mark.full),
    ],
)
def test_python(library):
    for (formula, rows), values in zip(CASES, run_python(library, CASES), strict=True):
        check(formula, rows, values)


@pytest.mark.full
@pytest.mark.parametrize("library", ["torch", "jax.numpy"])
def test_python_can_be_differentiated(library):
    case = Formula("max(x, 1)**3 + logistic(x - 2)"), np.array([[2.0]])
    assert run_python(library, [case], "--slope") == [[12.25]]


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.float32])
def test_python_does_not_overflow_on_integers(kind):
    scope = {}
    exec(Formula("x*x*x*x*x - y").to_python(), scope)
    values = scope["formula"](np.array([100, 1], kind), np.array([0, 3], kind))
    np.testing.assert_allclose(values, [1e10, -2], rtol=1e-6)
    assert values.dtype == (np.float32 if kind is np.float32 else np.float64)


def test_sympy():
    for formula, rows in CASES:
        expression, symbols = formula.to_sympy(), [sympy.Symbol(name, real=True) for name in formula.names]
        values = [
            expression.xreplace(dict(zip(symbols, map(sympy.Float, row), strict=True))) for row in rows[:3]
        ]
        check(formula, rows[:3], [sympy.N(value) for value in values])


def test_sympy_keeps_names_and_exact_constants():
    assert {symbol.name for symbol in awkward_case()[0].to_sympy().free_symbols} == set(AWKWARD_NAMES)
    a = sympy.Symbol("a", real=True)
    assert Formula("abs(a)").to_sympy().diff(a) == sympy.sign(a)
    assert Formula("2*pi*a**1.5/3").to_sympy() == 2 * sympy.pi * a ** sympy.Rational(3, 2) / 3


@pytest.mark.full
@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc", "-std=gnu17"]])
def test_c(tmp_path, language):
    source = "".join(formula.to_c(f"case{index}") for index, (formula, _) in enumerate(CASES))
    flags = [*language, "-Wall", "-Werror", "-pedantic", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-", "-lm", "-o", tmp_path / "cases.so"], input=source.encode(), check=True)
    library = ctypes.CDLL(str(tmp_path / "cases.so"))
    for index, (formula, rows) in enumerate(CASES):
        function = library[f"case{index}"]
        function.restype = ctypes.c_double
        check(formula, rows, [function(*map(ctypes.c_double, row)) for row in used(formula, rows)])


@pytest.mark.parametrize("name", ["gamma", "y0", "round", "sinf", "isnan", "lgamma_r", "main"])
def test_c_refuses_a_name_that_is_taken(name):
    with pytest.raises(ValueError, match=f"{name}_fit"):
        Formula("2*x").to_c(name)
    assert f"double {name}_fit(" in Formula("2*x").to_c(f"{name}_fit")


@pytest.mark.full
def test_c_refuses_every_function_of_math_h():
    header = subprocess.check_output(
        ["cc", "-E", "-P", "-D_GNU_SOURCE", "-"], input="#include <math.h>", text=True
    )
    names = set(re.findall(r"extern [\w ]+ ([a-z]\w*) \(", header))
    assert "tgamma" in names
    for name in names:
        with pytest.raises(ValueError, match="cannot name"):
            Formula("2*x").to_c(name)


def test_excel_refuses_more_levels_than_it_allows():
    assert Formula("sin(2*(1 + " * 64 + "x" + "))" * 64).to_excel().count("SIN") == 64
    with pytest.raises(ValueError, match="65 deep, and Excel allows 64"):
        Formula("sin(" * 64 + "x**2" + ")" * 64).to_excel()


@pytest.mark.full
def test_excel(tmp_path):
    book = openpyxl.Workbook()
    for formula, rows in CASES:
        for row in rows:
            line = book.active._current_row + 1
            letters = map(openpyxl.utils.get_column_letter, range(2, 2 + len(row)))
            cells = {name: f"{letter}{line}" for name, letter in zip(formula.names, letters, strict=True)}
            # A file stores the functions that came after Excel 2007 with a prefix.
            book.active.append([formula.to_excel(cells).replace("GAMMA(", "_xlfn.GAMMA("), *row])
    book.save(tmp_path / "cases.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "csv", "cases.xlsx"], cwd=tmp_path, check=True
    )
    results = (row[0] for row in csv.reader((tmp_path / "cases.csv").read_text().splitlines()))
    for formula, rows in CASES:
        for row in rows:
            value = next(results)
            # A spreadsheet stops at an infinite or vanishing part, as in atan(1/0).
            failed = value.startswith(("#", "Err"))
            if not (failed and row[0] in (0, -800) and str(formula) != "logistic(x)"):
                assert not failed, (str(formula), row)
                check(formula, row[None], [value])


def test_excel_cells():
    formula = Formula("-x27**2 + x0")
    assert formula.to_excel() == "=-POWER(AB2,2)+A2"
    with pytest.raises(ValueError, match="not a cell"):
        formula.to_excel({"x0": "A1", "x27": "cmd|x"})
    with pytest.raises(ValueError, match="no cell is given for 'x27'"):
        formula.to_excel({"x0": "A1"})


def test_typesetting_keeps_the_value():
    """A notation in which only what print groups is grouped, and which Python can run."""
    runnable = Notation(
        letter=str,
        text=str,
        function=str,
        number="float64(%s)",
        sign=lambda sign: sign.replace("×", "*"),
        negative="-%s",
        gap="*",
        brackets="(%s)",
        bars="abs(%s)",
        root="sqrt(%s)",
        fraction="((%s)/(%s))",
        superscript="%s**(%s)",
        subscript="%s%s",
    )
    functions = vars(np) | {"π": np.pi, "ln": np.log, "min": np.minimum, "max": np.maximum}
    functions |= {"erf": scipy.special.erf, "logistic": scipy.special.expit, "step": lambda u: 1.0 * (u > 0)}
    functions |= {"Γ": scipy.special.gamma}
    for formula, rows in CASES[:-1]:
        with np.errstate(all="ignore"):
            check(
                formula,
                rows,
                eval(typeset(formula, runnable, 17), functions | {"x": rows[:, 0], "y": rows[:, 1]}),
            )


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("365.2512*a**1.5", r"365.3 \, a^{1.5}"),
        ("6.6743e-11*m1*m2/r**2", r"\frac{6.674 \times 10^{-11} \, m_{1} \, m_{2}}{r^{2}}"),
        ("x**1.4996", "x^{1.500}"),
        ("2*pi*sqrt(L/g)", r"2 \, \pi \, \sqrt{\frac{L}{g}}"),
        ("a + -3.3*exp(-x/tau)", r"a - 3.3 \, \exp\left(-\frac{x}{\tau}\right)"),
        ("(-x)**2 - (a - b)", r"\left(-x\right)^{2} - \left(a - b\right)"),
        (
            "log(abs(v))*erf(v_m)",
            r"\ln\left(\left|v\right|\right) \, \operatorname{erf}\left(v_{\text{m}}\right)",
        ),
    ],
)
def test_latex(text, latex):
    assert Formula(text).to_latex() == latex


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("C₁", "C_{1}"),
        ("ϕ", r"\phi"),
        ("µ₀", r"\mu_{0}"),
        ("vₘₐₓ", r"v_{\text{max}}"),
        ("CO₂", r"{\text{CO}{}_{\text{2}}}"),
        ("ẋ", r"{\dot{\text{x}}}"),
        ("Größe", r"\text{Größe}"),
    ],
)
def test_latex_has_commands_for_what_its_fonts_lack(name, latex):
    assert Formula(Formula("0", [name]).aliases[name], [name]).to_latex() == latex


def test_a_power_is_not_typeset_on_a_unit():
    assert Formula("D_mm**4.867", ["D (mm)"]).to_latex() == "D^{4.867}"
    assert Formula("T_in**2", ["T (in)", "T (out)"]).to_latex() == r"\left(\text{T (in)}\right)^{2}"


def test_names_stay_text_in_latex_and_mathml():
    formula = Formula("Temp_C*yield_", ["Temp (°C)", "yield %"])
    assert formula.to_latex() == r"\text{Temp} \, \text{yield \%}"
    shown = {
        element.text
        for element in ElementTree.fromstring(f"<p>{to_mathml(awkward_case()[0])}</p>").iter("mtext")
    }
    assert shown >= {"</script><b>&amp;", "Temp", "x1", "x_1", "pi"}


@pytest.mark.full
def test_latex_compiles(tmp_path):
    # Chinese needs a package of its own.
    lines = "".join(f"${formula.to_latex().replace('温度', 'T')}$\n\n" for formula, _ in CASES)
    document = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{lines}\end{{document}}"
    (tmp_path / "cases.tex").write_text(document, encoding="utf-8")
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "cases.tex"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout[-500:]
    assert b"Missing character" not in (tmp_path / "cases.log").read_bytes()
