import numpy as np
import pytest

X, Y = np.arange(1.0, 11), np.round(2 + 0.83 * np.arange(10) ** 1.7, 3)
CODES = [f"P{i}" for i in range(10)]
NAMES = ["Io", "Rhea", "Titan", "Dione", "Mimas", "Ariel", "Triton", "Charon", "Phobos", "Deimos"]


def table(labels, *more):
    rows = [
        ",".join(map(str, row))
        for row in (zip(labels, X, Y, strict=True) if labels else zip(X, Y, strict=True))
    ]
    return "\n".join(["name,x,y" if labels else "x,y", *rows, *more])


@pytest.mark.parametrize("labels", [CODES, NAMES, None], ids=["codes", "names", "none"])
@pytest.mark.parametrize(
    ("label", "statistic"),
    [
        ("Keskiarvo", np.mean),
        ("Écart-type", lambda values: values.std(ddof=1)),
        ("最大", np.max),
        ("Anzahl", len),
        ("Yhteensä", np.sum),
        ("Min", np.min),
    ],
)
def test_a_statistic_in_any_language_is_no_data(read, labels, label, statistic):
    numbers = [f"{statistic(values):.5g}" for values in ([X, Y] if labels else [Y])]
    assert read(table(labels, ",".join([label, *numbers])))["y"].tolist() == Y.tolist()


def test_a_summary_may_have_its_own_heading(read):
    rows = ["", "Statistic,x,y", f"Mean,5.5,{Y.mean():.2f}", "Least,1,2", "N,10,10", f"Max,10,{Y[-1]}"]
    assert len(read(table(CODES, *rows))) == 10


def test_sums_need_no_label(read):
    assert len(read(table(None, f"55,{Y.sum():.3f}"))) == 10


def test_the_means_under_groups_are_no_data(read):
    content = "g,x,y\na,1,2\na,2,5\na,3,7\nMean,2,4.67\nb,4,8\nb,5,9\nb,6,13\nMean,5,10\n"
    assert read(content)["y"].tolist() == [2, 5, 7, 8, 9, 13]


@pytest.mark.parametrize(
    "content",
    [
        table(NAMES, "Max,4,17.2"),
        table(CODES, "", "Blank,0,0.01", "QC,5,7.1"),
        table(CODES, "Total protein,3,4.4"),
        table(CODES, "", f"P11,10,{Y[-1]}"),
        table(None, "", f"10,{Y[-1]}"),
        table(["good", "average"] * 5),
        table(["H", "C"] * 5, "N,3,4.4"),
        "s,x,y\nS1,1,2\nS2,2,4\nCheck,3,6",
        "y\n3.5\n-7\n13\n\n3",
        "s,y\nS1,0.1\nS2,1.0\nS3,0.9\nS4,0.6\nCheck,1.0",
        "s,x,y\na,1,2\nb,2,4\nc,3,6",
        "x,y\n" + "\n".join(f"{0.001 * 2**i:.3g},{0.003 * 2**i:.3g}" for i in range(14)),
        "x,y\n" + "\n".join(f"{x},{1.2345 * x:.4f}" for x in (100, 200, 400, 500, 300)),
    ],
)
def test_data_that_resemble_a_summary_are_kept(read, content):
    assert len(read(content)) == len(content.split("\n")) - content.count("\n\n") - 1
