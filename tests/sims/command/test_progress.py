import pytest

from sims import Progress
from sims.command import progress


@pytest.fixture
def logged(monkeypatch, capsys):
    """The lines that a log gets from one report every tenth of a second."""

    def logged(reports):
        with progress.showing_progress(may_redraw=False) as show:
            for tick, report in enumerate(reports):
                with monkeypatch.context() as patch:
                    patch.setattr(progress.time, "monotonic", lambda tick=tick: tick / 10)
                    show(report)
        return capsys.readouterr().err.splitlines()

    return logged


def test_compiling_gives_few_lines_and_no_false_estimate(logged):
    starting, compiling = Progress(0, None, 0, 48, None), Progress(0.5, 1.0, 2, 48, "UCB1")
    mistimed = Progress(0, 9000.0, 0, 48, None)
    lines = logged([starting, mistimed, *[compiling] * 200])
    assert lines == ["0 of 48 cells", *["2 of 48 cells, compiling UCB1"] * 2]


def test_a_long_wait_is_announced_at_once(logged):
    lines = logged([Progress(0, None, 0, 1, None), *[Progress(0.001, 90_000.0, 0, 1, None)] * 20])
    assert lines == ["0 of 1 cells", "0 of 1 cells, 0%, about 1 d 1:00:00 left"]
