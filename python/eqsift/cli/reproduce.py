"""`eqsift reproduce`: rerun the papers' experiments."""

import click


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--out", default="reproduction", show_default=True, metavar="DIR", help="The folder to write to."
)
@click.option("--quick", is_flag=True, help="A few short trials, which only show that all works.")
@click.option("--share", default=1.0, metavar="F", help="Scale the papers' trial counts by F.")
@click.option("--jobs", type=int, metavar="N", help="Threads. Default: every core.")
def reproduce(names: tuple[str, ...], out: str, quick: bool, share: float, jobs: int | None) -> None:
    """Redraw the papers' figures as PNG, with their data as CSV. Without a NAME, all of them.

    \b
    Fitness predictors: predictor-size, row-histogram, effort-ratio, strategies,
                        inheritance, generations, published, bloat, complexity
    Age layers:         layer-chances, maturity-age
    """
    from eqsift import reproduction

    for path in reproduction.reproduce(out, names, quick=quick, share=share, n_jobs=jobs):
        click.echo(path)
