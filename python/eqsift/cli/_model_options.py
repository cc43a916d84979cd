"""What the commands that read or write a saved model share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from eqsift.regressor import SymbolicRegressor

member_option = click.option(
    "--member", type=int, metavar="N", help="Use formula number N of the front instead of the pick."
)


def load_model(path: str, member: int | None) -> "SymbolicRegressor":
    """The saved model, with the member that was asked for as its pick."""
    from eqsift.saving import load

    model = load(path)
    return model if member is None else model.choose(member)


def check_outputs(outputs: list[str | None], inputs: list[str | None]) -> None:
    """Refuse, before any work is done, to write where that cannot succeed or would destroy another file."""
    taken = [Path(path).resolve() for path in inputs if path]
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken or (
            path.exists() and any(other.exists() and path.samefile(other) for other in taken)
        ):
            raise ValueError(f"{output} is named twice, and writing it would destroy the other use")
        if (path.exists() and not path.is_file()) or not (
            path.parent.is_dir() and os.access(path.parent, os.W_OK)
        ):
            raise ValueError(
                f"cannot write {output}: it is not a file, or its folder is missing or read-only"
            )
        taken.append(path)
