"""What one target is fitted to."""

from dataclasses import dataclass, replace
from typing import Any

from eqsift.columns.names import default_names
from eqsift.groups.categories import Categories
from eqsift.search.losses import OwnLoss
from eqsift.search.rows import Rows
from eqsift.search.training import Training


@dataclass(frozen=True)
class Request:
    """Rows without gaps, and what is known of their columns."""

    rows: Rows
    given_target: Any
    """`y` as the user passed it, which may know its name, unit and file."""
    categories: Categories
    validation: Any
    began: float

    @property
    def name(self) -> str:
        """The target's."""
        return name if isinstance(name := getattr(self.given_target, "name", None), str) and name else "y"

    @property
    def units(self) -> dict[str, str]:
        """Those that came with the columns and the target."""
        X, own = self.rows.X, getattr(self.given_target, "unit", None)
        units = {name: unit for name in X.names or default_names(X.width) if (unit := X.units.get(name))}
        return units | ({self.name: own} if isinstance(own, str) else {})

    def training(self, loss: Any) -> Training:
        """The table for the engine, which sees only the quantities."""
        rows = self.rows
        training = Training.of(self.categories.quantities(rows.X), rows.y, rows.weights, rows.sigma)
        if self.validation is not None:
            training = training.validated_on(
                self.validation, self.units.get(self.name), self.categories.left_out
            )
        return replace(training, loss=OwnLoss(loss)) if callable(loss) else training
