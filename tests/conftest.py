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
    r"test_the_compiled_loop_gives_the_same_numbers\[(committees|designs|stream|core set)"
    r"|test_a_forwarding_wrapper_\w+\[(?!UCB1\]|Thompson|Exp3\]|TwoTarget|UCBF\]|Doubling0|Sliding)"
    r"|test_every_policy_takes_late_rewards\[(?!UCB1\]|Thompson|Exp3|Doubling|MOSS|Explore|Succ)"
    r"|test_(no_arm_is_favoured|finite_policies_beat_chance)\w+\[InformationDirected"
    r"|test_the_test_seldom_tells_equal_arms_apart\[(Poisson|Gaussian)"
    r"|test_uncertainty_sampling_saves_labels_on_a_circle|test_a_bad_index_\w+\[sparse-True"
    r"|test_linear.py::test_regret_has_the_law_of_a_plain_loop\[0-5-0-50"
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
