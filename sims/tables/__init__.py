"""The one reader and writer of users' tables."""

from sims.atomic import write_atomically
from sims.tables.delimited import read_text
from sims.tables.dialect import Dialect
from sims.tables.kinds import Kind
from sims.tables.reading import read_table
from sims.tables.table import Table
from sims.tables.writing import write_table

__all__ = ["Dialect", "Kind", "Table", "read_table", "read_text", "write_atomically", "write_table"]
