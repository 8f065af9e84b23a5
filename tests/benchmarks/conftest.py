import time

import pytest
import sklearn.linear_model  # noqa: F401  (so that its threads are among those limited)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def _one_thread():
    """Idle BLAS and OpenMP threads spin, which would count against a baseline's CPU time."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def race(benchmark):
    """Time ``ours`` beside ``theirs``, warm, in turns, and hold the speed-up to ``target``.

    ``scale`` multiplies their time, for a baseline that is timed on a fraction of the work.
    The best round of each counts. The performance page is made from what is recorded here.
    """

    def run(
        case,
        ours,
        baseline,
        theirs,
        target=None,
        scale=1,
        rounds=3,
        timer=time.process_time,
        is_warm=False,
    ):
        times = {ours: [], theirs: []}

        def timed(function):
            start = timer()
            function()
            times[function].append(timer() - start)

        if not is_warm:
            ours(), theirs()
        benchmark.pedantic(lambda: timed(ours), setup=lambda: timed(theirs), rounds=rounds)
        our_time, their_time = min(times[ours]), min(times[theirs]) * scale
        benchmark.extra_info.update(
            case=case, baseline=baseline, ours=our_time, theirs=their_time, target=target
        )
        speed_up = their_time / our_time
        print(f"\n{case}: {our_time:.3g} s, {speed_up:.3g}x {baseline} (target {target})")
        assert target is None or speed_up >= target

    return run
