"""`eqsift classify`: formulas for the log-odds of the classes in one column of a file."""

import json
from typing import Any

import click

from eqsift.cli._ending import searched
from eqsift.cli._knowledge_options import knowledge_options, take_units
from eqsift.cli._model_options import check_outputs
from eqsift.cli._output import as_dict, as_text
from eqsift.cli._search_options import search_options
from eqsift.cli._table_options import table_options


@click.command()
@click.argument("file")
@click.option(
    "--target", metavar="COLUMN", required=True, help="The column of classes: words or whole numbers."
)
@search_options
@knowledge_options
@click.option("--out", metavar="FILE", help="Save the model as JSON, for predict and export.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@table_options
def classify(
    file: str, target: str, out: str | None, as_json: bool, reading: dict[str, Any], **options: Any
) -> None:
    """Find formulas that tell the classes in one column of FILE from the others."""
    from eqsift.estimators.classifier import SymbolicClassifier
    from eqsift.tables import read_table

    check_outputs([out], [file, options.get("checkpoint")])
    table = read_table(file, **reading)
    X, y = table.split(target, labels=True)
    take_units(options, table.units, X.column_names, [])
    model = SymbolicClassifier(**options)

    def result() -> str:
        accuracy = model.score(X, y)
        if as_json:
            results = [as_dict(each) for each in model.estimators_]
            whole = {"classes": model.classes_.tolist(), "accuracy": accuracy, "targets": results}
            return json.dumps(whole, indent=2)
        return "\n\n".join([*map(as_text, model.estimators_), f"accuracy on these rows: {accuracy:.1%}"])

    with searched(model, lambda: model.fit(X, y), result):
        if out is not None:
            model.save(out)
