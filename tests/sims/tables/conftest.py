import pytest

from sims.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as the file sales.csv."""

    def read(content, **options):
        path = tmp_path / "sales.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    """Read cells as the second column of a table."""

    def column(*cells, name="x", separator=","):
        rows = [f'a{separator}"{cell}"' for cell in cells]
        return read("\n".join([f"shop{separator}{name}", *rows]))

    return column
