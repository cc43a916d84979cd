"""What can be done with a fitted model besides predicting. Each method's work is done in its own module."""

import os
from typing import TYPE_CHECKING, Any, Self, cast

from eqsift._fitted import check_one_front
from eqsift.formula import Formula
from eqsift.front import Front
from eqsift.saving.writing import save

if TYPE_CHECKING:
    from eqsift._model import FormulaModel


class ResultMethods:
    """Choosing among, saving and showing the formulas of a fitted estimator."""

    front_: Front
    formula_: Formula
    target_name_: str

    def choose(self, member: int) -> Self:
        """Make `front_[member]` the pick, which `formula_`, `predict`, `save` and `report` then use."""
        check_one_front(self)
        count = len(self.front_)
        if not -count <= member < count:
            raise ValueError(f"there is no member {member}: the front has {count}, numbered from 0")
        self.front_ = Front(self.front_, int(member) % count, self.front_.figures)
        self.formula_ = self.front_[member].formula
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, which `eqsift.load` reads. The file holds no rows."""
        save(cast("FormulaModel", self), path)

    def report(self, path: str | os.PathLike[str], X: Any = None, y: Any = None) -> None:
        """Write one HTML page that works offline. It draws, and so holds, up to 2,000 rows.

        These come from `X` and `y`, or else from the table that the model was fitted on.
        """
        from eqsift.report import write_report  # Jinja is slow to import

        check_one_front(self)
        write_report(cast("FormulaModel", self), path, X, y)
