"""Plug-ins written with no thought for numba give Python's numbers, and most are compiled."""

import contextlib
import io
import runpy

import numpy as np
import pytest

import sims
from tests.first_attempts import for_active, for_bandits, for_experts

CASES = for_bandits.CASES + for_experts.CASES + for_active.CASES
ADVICE = {"Giro": "a list or an array", "Borda": "a for loop"}
SHARED_FILES = [
    *("expert_prod", "expert_wm", "glr_klucb", "ids", "imed", "index_bayes_ucb", "phe"),
    *("query_margin_eps", "robust_ucb", "smpybandits_style", "textbook_class", "top_two"),
]


def assert_same_as_python(result, plain):
    ours, pythons = (each.finals.select_dtypes(float).to_numpy() for each in (result, plain))
    assert np.ptp(pythons) > 0
    np.testing.assert_allclose(ours, pythons, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("problem", "policy", "horizon"), CASES, ids=[type(case[1]).__name__ for case in CASES]
)
def test_textbook_pseudocode(problem, policy, horizon):
    result = sims.run(problem, policy, horizon, runs=4)
    assert_same_as_python(result, sims.run(problem, policy, horizon, runs=4, compiled=False))
    advice = ADVICE.get(type(policy).__name__)
    assert result.summary()["compiled"].all() == (advice is None)
    if advice:
        (note,) = (each for each in result.notes["note"] if "plain Python" in each)
        assert "first_attempts" in note
        assert f"Write instead: {advice}" in note
        assert len(note) < 700


@pytest.mark.parametrize("name", SHARED_FILES)
def test_files_as_people_write_them(name, shared, monkeypatch):
    run, results = sims.run, []

    def both(*arguments, **options):
        results.extend(run(*arguments, **options, compiled=way) for way in (None, False))

    monkeypatch.setattr(sims, "run", both)
    with contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path(str(shared / "plugins" / f"{name}.py"), run_name="__main__")
    assert_same_as_python(*results)
    is_compiled = results[0].summary()["compiled"].all()
    assert is_compiled == (name not in ("glr_klucb", "smpybandits_style"))
