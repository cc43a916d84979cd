"""The `eqsift` command.

Each subcommand has a file, which imports NumPy and the rest inside its function so that `--help` is quick.
"""

from typing import Any

import click

from eqsift.cli._ending import INTERRUPTED
from eqsift.cli.classify import classify
from eqsift.cli.compare import compare
from eqsift.cli.dynamics import dynamics
from eqsift.cli.export import export
from eqsift.cli.fit import fit
from eqsift.cli.predict import predict
from eqsift.cli.reproduce import reproduce


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Turn a refusal into one line and a non-zero exit status."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from None  # without a context, no usage lines
        except (ValueError, OSError, ModuleNotFoundError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eqsift")
def main() -> None:
    """Find formulas in data."""


main.add_command(fit)
main.add_command(compare)
main.add_command(classify)
main.add_command(dynamics)
main.add_command(predict)
main.add_command(export)
main.add_command(reproduce)
