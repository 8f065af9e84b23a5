import gc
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
