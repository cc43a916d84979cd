"""Shapes that measurements often have, found without a template."""

import numpy as np
import pytest
from known import model, noise

ROWS, NOISE = 400, 0.05


def peak(x, centre, width):
    return np.exp(-(((x - centre) / width) ** 2) / 2)


# Each has its law, and the highest complexity that a fair way to write it takes.
FORMS = {
    "three peaks": (
        lambda x: 4.2 * peak(x, 2.1, 0.35) + 2.6 * peak(x, 4.9, 0.6) + 3.3 * peak(x, 7.7, 0.45),
        52,
    ),
    "two tones": (lambda x: 1.7 * np.sin(2.3 * x + 0.4) + 0.8 * np.sin(7.9 * x + 1.9), 32),
    "a vee": (lambda x: 1.9 * np.abs(x - 3.7) + 0.6, 16),
    "two lines": (lambda x: np.where(x < 6.2, 0.7 * x, 4.34 + 2.9 * (x - 6.2)), 20),
    "a small term beside a large one": (lambda x: 41.3 * x**2 + 0.6 * np.sin(3.1 * x), 22),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("form", FORMS)
def test_the_pick_is_short_and_follows_the_law_between_the_rows(form, seed):
    law, most = FORMS[form]
    x = np.random.default_rng(seed).uniform(0, 10, ROWS)
    fitted = model(n_jobs=1, random_state=seed).fit({"x": x}, law(x) + NOISE * noise(ROWS, 10 + seed))
    between = np.linspace(x.min(), x.max(), 2000)
    misses = fitted.predict({"x": between}) - law(between)
    assert np.sqrt(np.mean(misses**2)) < 0.5 * NOISE, fitted.formula_
    assert fitted.formula_.complexity <= most, fitted.formula_
