import gc
import math
import re
import signal
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

# Compiling makes millions of objects that last, and searching them again and again is slow.
gc.set_threshold(200_000, 20, 20)
# A shell starts a background job deaf to Ctrl-C, and the tests of Ctrl-C would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


# These take long, mostly to compile one more case of something that the other tests cover.
THOROUGH = re.compile(
    r"test_the_compiled_loop_gives_the_same_numbers\[(committees|designs|stream|core set|wrappers)"
    r"|test_a_forwarding_wrapper_\w+\["
    r"(?!UCB1\]|Thompson|Exp3\]|TwoTarget|UCBF\]|Doubling0|Sliding|LUCB)"
    r"|test_every_policy_takes_late_rewards\[(?!UCB1\]|Thompson|Exp3|Doubling|MOSS|Explore|Succ)"
    r"|test_(no_arm_is_favoured|finite_policies_beat|a_choice_has_one_law)\w+\[InformationDirected"
    r"|test_the_test_seldom_tells_equal_arms_apart\[(Poisson|Gaussian|Exponential)"
    r"|test_uncertainty_sampling_saves_labels_on_a_circle|test_a_bad_index_\w+\[sparse-True"
    r"|test_linear.py::test_regret_has_the_law_of_a_plain_loop\[0-5-(0-50|50-1)"
    r"|test_conforms_compiled_and_not\[(Information|UCBAIR|Growing|UCB1Tuned|Bayes|Robust|GLR|UCBF)"
    r"|test_conforms_compiled_and_not\[(OFUL|LinearThompson|Bagging|Contextual|Exp4)"
    r"|rules/test_promises.py::test_conformance\[(Vovk|FlipFlop|MLEWA|MLProd|Squint|CRPS|Hedge|Rand)"
    r"|test_an_edit_compiles_no_loop_\w+\[strategy|test_the_worst_run_is_replayed_\w+\[descents"
    r"|test_textbook_pseudocode\[(Ratio|Borda|Newton)|test_files_as_people_write_them\[(ids|glr)"
    r"|test_plain_compiled_stored_and_resumed_runs_agree\[22?\]|test_reproductions\[threshold"
    r"|test_whole_batches_have_\w+\[GaussianArms|test_infinite_arms_reference\[sin-UCB-F"
    r"|test_the_pulls_have_the_law_of_a_plain_twin\[TopTwo|test_features_on_wild_scales.*OFUL"
    r"|test_the_default_beats_repeated_quicksort_under_other_noise\[6000"
    r"|test_shortlist_follows_arms_that_are_added\[1|test_regret_grows_at_the_lai_\w+\[(Exp|Poi)"
    r"|test_regret_has_the_law_of_a_plain_loop\[(UCB1-many|UCBV-easy, many|UCB1-60)"
    r"|test_conforms_compiled_and_not\[(FirstArms|Anytime|TrackAndStop|TopTwo|LogisticThompson)"
    r"|test_files_as_people_write_them\[(robust|top_two)|test_textbook_pseudocode\[(Gradient|Mixing)"
)


@pytest.fixture(scope="session", autouse=True)
def _no_compiling_ahead_on_busy_cores(request):
    """Its processes begin with nothing compiled, which pays only where a core is idle."""
    with pytest.MonkeyPatch.context() as patch:
        if hasattr(request.config, "workerinput"):  # under xdist
            patch.setattr("sims.engine.compile_ahead.FEWEST", math.inf)
        yield


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="Run the slowest cases too.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        config.hook.pytest_deselected(
            items=[item for item in items if THOROUGH.search(item.nodeid)]
        )
        items[:] = [item for item in items if not THOROUGH.search(item.nodeid)]
