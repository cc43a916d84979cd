"""What the commands print: text, JSON and CSV."""

import csv
import io
import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eqsift.estimators.model import FormulaModel

_MOST_RIVALS = 2
_LEAST_WEIGHT = 0.025
_RUNS_IN_A_SHEET = r"^([=@]|[-+].*[(!|])"


def as_text(model: "FormulaModel", errors: bool = False, lines: Any = None) -> str:
    """The front, the pick and how the search ended. With `errors`, also the pick's constants.

    `lines` are those of the file that the rows came from.
    """
    from eqsift.columns.names import where
    from eqsift.results.remarks import remarks

    formula = model.formula_
    read = {name for member in model.front_ for name in (*member.formula.variables, *member.formula.levels)}
    renamed = where({name: alias for name, alias in model.aliases_.items() if name in read})
    return "\n".join(
        [
            f"{model.front_}\n",
            f"{model.target_name_} = {formula.rounded()}",
            *([renamed] if renamed else []),
            *(
                [f"\n{model.target_name_} = {model.account_}"]
                if (errors or formula.levels) and model.accounts_
                else []
            ),
            *(f"\n{textwrap.fill(text, 100)}" for text in remarks(model, model.front_.pick, lines)),
            *_rivals(model),
            f"\n{model.n_candidates_:,} candidates in {model.fit_time_:.2f} s;"
            f" stopped: {model.stop_reason_}; seed {model.seed_}",
        ]
    )


def _rivals(model: "FormulaModel") -> list[str]:
    pick, *others = model.alternatives_
    others = [each for each in others if each.weight >= _LEAST_WEIGHT]
    if not others:
        return []
    count = f"{len(others)} other formula{'s' * (len(others) > 1)}"
    start = f"\nThe data cannot tell the pick (weight {pick.weight:.2f}) from {count}"
    shown = [f"  {each.weight:.2f}  {each.formula.rounded()}" for each in others[:_MOST_RIVALS]]
    return [start + (":" if len(others) <= _MOST_RIVALS else ", such as:"), *shown]


def as_dict(model: "FormulaModel", lines: Any = None) -> dict[str, Any]:
    """The result, ready for JSON. `lines` are those of the file that the rows came from."""
    from eqsift.results.plain import as_plain

    return {
        "target": model.target_name_,
        "formula": str(model.formula_),
        "account": as_plain(vars(model.account_)) if model.accounts_ else None,
        "noise": model.noise_,
        "outliers": model.outliers_.tolist(),
        **({} if lines is None else {"outlier_lines": [int(lines[row]) for row in model.outliers_]}),
        "alternatives": as_plain(model.alternatives_.to_dicts()),
        "cautions": model.cautions_,
        "aliases": model.aliases_,
        "pick": model.front_.pick,
        "front": model.front_.to_dicts(),
        "n_evaluations": model.n_evaluations_,
        "n_candidates": model.n_candidates_,
        "seconds": model.fit_time_,
        "stop_reason": model.stop_reason_,
        "seed": model.seed_,
    }


def as_csv(columns: dict[str, Any]) -> bytes:
    """The columns under their names. Text that a spreadsheet would run gets an apostrophe before it."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    def as_inert(values: Any) -> Any:
        array = pa.array(values)
        return (
            pc.replace_substring_regex(array, _RUNS_IN_A_SHEET, r"'\1")
            if array.type == pa.string()
            else array
        )

    header, body = io.StringIO(), io.BytesIO()
    csv.writer(header, lineterminator="\n").writerow(as_inert(list(columns)).to_pylist())
    table = pa.table({name: as_inert(values) for name, values in columns.items()})
    # Arrow quotes all text or none.
    texts = (column for column in table.columns if column.type == pa.string())
    is_plain = not any(pc.any(pc.match_substring_regex(text, r'[",\r\n]')).as_py() for text in texts)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none" if is_plain else "needed")
    pyarrow.csv.write_csv(table, body, options)
    return header.getvalue().encode() + body.getvalue()
