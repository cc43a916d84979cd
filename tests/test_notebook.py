import pytest
from eqsift import SymbolicRegressor
from fitted import fitted
from IPython.core.formatters import DisplayFormatter


def shown(value):
    return DisplayFormatter().format(value)[0]


def test_results_are_typeset():
    model = fitted()
    assert model.formula_.to_latex() in shown(model.formula_)["text/latex"]
    for html in (shown(model.front_)["text/html"], shown(model)["text/html"]):
        assert html.count("<tr>") == len(model.front_) + 1
        assert "<mtext>&lt;/script&gt;&lt;i&gt;</mtext>" in html
        assert "<b>" not in html
    assert "SymbolicRegressor" in shown(SymbolicRegressor())["text/html"]


@pytest.mark.full
def test_a_kernel_shows_live_progress():
    from jupyter_client.manager import run_kernel

    cell = (
        "import eqsift; X, y = eqsift.datasets.make('ideal_gas', 300, noise=0.1);"
        "eqsift.SymbolicRegressor(max_time=1.5).fit(X, y)"
    )
    messages = []
    with run_kernel() as kernel:
        kernel.execute_interactive(cell, output_hook=messages.append, timeout=120)
    updates = [
        message["content"]["data"] for message in messages if message["msg_type"] == "update_display_data"
    ]
    assert len(updates) > 2
    assert "<progress" in updates[-2]["text/html"]
    assert updates[-1] == {"text/plain": ""}
    assert not [message for message in messages if message["msg_type"] in ("stream", "error")]
