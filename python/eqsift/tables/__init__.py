"""Reading a table of numbers from a file as people really save it.

A source (`delimited`, `workbook`, `parquet`) yields `Cells`. Among its first rows, `shape` finds the longest
block of like rows and `layout` the header over it. `footer` and `summaries` find where the data end,
`numbers` reads each column, and `reading` puts the `Table` together.
"""

from eqsift.tables.reading import read_table
from eqsift.tables.table import Table

__all__ = ["Table", "read_table"]
