"""Time `read_table` beside `pandas.read_csv` on million-row files: python benches/read_table.py"""

import logging
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from eqsift import read_table

ROWS = 1_000_000


def main():
    logging.disable()
    random = np.random.default_rng(0)
    precise = pl.DataFrame(random.normal(size=(ROWS, 5)) * 100, schema=list("abcde"))
    rounded = precise.select(pl.all().round(2))
    gappy = rounded.with_columns(a=pl.when(pl.col("a") < 200).then("a"), site=pl.lit("north"))
    cases = {
        "17 digits": (precise, ",", "."),
        "2 decimals": (rounded, ",", "."),
        "integers": (precise.cast(pl.Int64), ",", "."),
        "gaps and a text column": (gappy, ",", "."),
        "decimal commas": (rounded, ";", ","),
        "spaces": (rounded, " ", "."),
    }
    print(f"{'file':24} eqsift  pandas  ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, (frame, separator, decimal) in cases.items():
            frame.write_csv(path, separator=separator, decimal_comma=decimal == ",")
            readers = partial(read_table, path), partial(pd.read_csv, path, sep=separator, decimal=decimal)
            ours, theirs = (min(timeit.repeat(reader, number=1, repeat=3)) for reader in readers)
            print(f"{name:24} {ours:.2f} s  {theirs:.2f} s  {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
