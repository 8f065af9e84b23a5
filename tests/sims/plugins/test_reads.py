import os

from sims.plugins.reads import watching_reads


def test_a_read_of_the_environment_may_outlast_the_watch(monkeypatch):
    """As in a thread that compiles, which reads numba's settings while a plain run ends."""
    monkeypatch.setenv("COLOUR", "blue")
    with watching_reads():
        get, names = os.environ.__getitem__, os.environ.__iter__
    assert get("COLOUR") == "blue"
    assert "COLOUR" in names()
