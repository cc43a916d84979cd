from . import datasets as datasets
from ._core import __version__ as __version__
from .formula import Formula as Formula
from .front import Front as Front
from .front import Member as Member
from .tables import Table as Table
from .tables import read_table as read_table
