from . import datasets as datasets
from ._core import __version__ as __version__
from .tables import Table as Table
from .tables import read_table as read_table
