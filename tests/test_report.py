import shutil
from contextlib import contextmanager

import eqsift
import numpy as np
import pytest
from fitted import TARGET, X, Y, fitted


def test_the_page_is_small_for_a_million_rows_and_for_many_formulas(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(1_000_000, 3))
    model = eqsift.SymbolicRegressor(max_evaluations=1e6, random_state=0).fit(
        inputs, inputs[:, 0] * inputs[:, 1]
    )
    model.report(tmp_path / "long.html")
    assert "A random 2,000 of the 1,000,000 rows" in (tmp_path / "long.html").read_text(encoding="utf-8")

    inputs = inputs.reshape(-1, 200)
    model.fit(inputs, inputs[:, 0])
    texts = (" + ".join(f"1.2345678912*sin(x{(10 * i + j) % 200})" for j in range(10)) for i in range(80))
    formulas = [eqsift.Formula(text, list(model.aliases_)) for text in texts]
    model.front_ = eqsift.Front([eqsift.Member(f, i, 1.0, 1.0, 0.5) for i, f in enumerate(formulas)], 0)
    model.report(tmp_path / "wide.html", inputs, inputs[:, 0])
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 2_000_000


def with_an_outlier(folder):
    x = np.arange(1.0, 41)
    y = 3 * x + np.sin(x**2) + 900 * (x == 7)
    (folder / "run 7.csv").write_text("x (m),y\n3,\n" + "\n".join(map("{},{}".format, x, y)))
    model = eqsift.SymbolicRegressor(template="a*x", loss="huber", random_state=0)
    return model.fit(*eqsift.read_table(folder / "run 7.csv").split())


def test_the_page_names_the_loss_the_file_and_the_dropped_rows(tmp_path):
    with_an_outlier(tmp_path).report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for part in ("the huber loss", "From run 7.csv, dropped 1 of 41 rows", "<th>Loss</th>", "with x (m)"):
        assert part in page
    assert tmp_path.name not in page


@pytest.mark.full
def test_an_outlier_does_not_flatten_the_residuals(opened, tmp_path):
    with opened(with_an_outlier(tmp_path)) as page:
        assert page.locator("#residuals .off").count() == 1
        assert np.ptp(places(page, "residuals")[1]) > 150


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def opened(model, *data, width=1280):
        model.report(path := tmp_path / "report.html", *data)
        permissions = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(
            offline=True, permissions=permissions, viewport={"width": width, "height": 900}
        )
        events = []
        for event in ("pageerror", "console", "request"):
            page.on(event, lambda happening: events.append(getattr(happening, "url", happening)))
        page.goto(path.as_uri())
        yield page
        assert events == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.close()

    return opened


def places(page, chart):
    paths = page.locator(f"#{chart} .dots path").evaluate_all("all => all.map(dot => dot.getAttribute('d'))")
    return np.array([path[1:-2].split() for path in paths], dtype=float).T


@pytest.mark.full
def test_clicking_a_point_shows_its_formula(opened):
    model = fitted()
    with opened(model) as page:
        for index in (model.front_.pick, 1):
            page.locator(f"#front [data-choose='{index}']").click()
            formula = model.front_[index].formula
            assert page.locator(".headline:visible").get_attribute("data-member") == str(index)
            assert page.locator(".headline:visible math").first.bounding_box()["height"] > 10
            assert np.corrcoef(places(page, "residuals")[1], Y - formula(X))[0, 1] < -0.9999
            assert np.corrcoef(places(page, "fit")[1], Y)[0, 1] < -0.9999
            for line in repr(model.accounts_[index]).splitlines()[1:]:
                assert line.split(" = ")[1] in page.inner_text(".constants:visible")
            page.click("[data-show=C]:visible")
            page.click(".copy:visible")
            assert page.evaluate("navigator.clipboard.readText()") == formula.to_c()
        page.keyboard.press("ArrowLeft")
        assert page.locator(".headline:visible").get_attribute("data-member") == "0"
        page.select_option("#against", label="lambda")
        assert np.corrcoef(places(page, "residuals")[0], X["lambda"])[0, 1] > 0.9999


@pytest.mark.full
def test_names_stay_text_on_a_phone(opened):
    with opened(fitted(), width=380) as page:
        assert page.title() == page.inner_text("h1") == f"A formula for {TARGET}"
        assert page.locator("i, b:not(.pick)").count() == 0


@pytest.mark.full
@pytest.mark.parametrize(
    "target", [lambda x: 0 * x + 4, lambda x: 1e-40 * x, lambda x: 1e9 + 1e-3 * np.sin(x)]
)
def test_awkward_data_are_all_drawn(opened, target):
    x = np.arange(1.0, 7)
    with opened(
        eqsift.SymbolicRegressor(max_evaluations=1e6, random_state=0).fit({"x": x}, target(x))
    ) as page:
        assert places(page, "fit").shape == places(page, "residuals").shape == (2, 6)


@pytest.mark.full
def test_a_loaded_model_draws_the_data_that_it_is_given(opened, tmp_path):
    fitted().save(tmp_path / "model.json")
    loaded = eqsift.load(tmp_path / "model.json")
    with opened(loaded) as page:
        assert page.locator("#front [data-choose]").count() == len(loaded.front_)
        assert "holds no data" in page.inner_text("main")
    with opened(loaded, X[:30], Y[:30]) as page:
        assert places(page, "fit").shape == (2, 30)
