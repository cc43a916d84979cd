"""Reading a table of numbers from a file as people really save it.

A source (`delimited`, `workbook`, Parquet) yields `Cells`. `layout` finds the header and the data among a
source's first rows, `numbers` reads each column, and `reading` puts the `Table` together.
"""

from eqsift.tables.reading import read_table
from eqsift.tables.table import Table

__all__ = ["Table", "read_table"]
