"""Targets that are an amount, not a race."""


def within(benchmark, case, seconds, function, timer, rounds=3):
    """Hold the best warm round of ``function`` to a time that has no baseline."""
    times = []

    def timed():
        start = timer()
        function()
        times.append(timer() - start)

    benchmark.pedantic(timed, rounds=rounds, warmup_rounds=1)
    benchmark.extra_info.update(case=case, ours=min(times), limit=seconds)
    print(f"\n{case}: {min(times):.3g} s (limit {seconds})")
    assert min(times) <= seconds


def at_most(benchmark, case, amount, limit, unit):
    benchmark.extra_info.update(case=case, amount=amount, limit=limit, unit=unit)
    print(f"\n{case}: {amount:.3g} {unit} (limit {limit})")
    assert amount <= limit
