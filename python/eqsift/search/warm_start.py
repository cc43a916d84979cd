"""What a search takes over from the one before it."""

from dataclasses import dataclass, field
from typing import Any

from eqsift import _core
from eqsift.results.front import Front
from eqsift.search.losses import OWN_LOSS


@dataclass(frozen=True)
class WarmStart:
    """The engine's state or, if that was not kept, the formulas that were found."""

    loss: str
    """The earlier search's, which holds unless the user sets one."""
    snapshot: _core.Snapshot | None = None
    inherited: dict[str, Any] = field(default_factory=dict)
    """Engine options that come from an earlier model, and not from the user."""

    @classmethod
    def from_front(cls, front: Front, loss: str, aliases: dict[str, str]) -> "WarmStart":
        """Start from these formulas, on a table with the columns in `aliases`."""
        formulas = [member.formula for member in front]
        if missing := {name for formula in formulas for name in formula.variables} - aliases.keys():
            raise ValueError(f"warm_start cannot continue the last search: X has no column {min(missing)!r}")
        texts = [f._tree.text([aliases.get(name, name) for name in f.names]) for f in formulas]
        return cls(loss, inherited={"earlier_front": texts, "earlier_loss": loss})

    def applied_to(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The user's engine options, with the inherited ones."""
        if self.loss == OWN_LOSS and "loss" not in settings:
            raise ValueError("warm_start needs the loss function of the last search; set it as loss again")
        return settings if self.snapshot else self.inherited | settings
