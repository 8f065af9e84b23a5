"""Stream-based selective sampling."""

import dataclasses
from dataclasses import dataclass

import sims
from active.pools.problem import PoolProblem
from active.pools.stream_loop import LOOKAHEAD, BoundStream
from sims.components import parameters


@dataclass(frozen=True)
class Stream(sims.Problem):
    """A pool's rows arriving once each, in random order, with ``budget`` labels to spend on them.

    The horizon counts rows, and is the whole pool if left out. The starting rows are labelled.
    After them, with b labels and r rows to go, a row is labelled if its score is in the top b/r
    of the last ``window`` rows' scores under the present model. So the budget is spent exactly.
    Feature scales are those of the whole stream.

    >>> import active
    >>> Stream(active.Circle(), budget=50).bind(active.Margin(), None).horizon
    1400

    After Kottke, Krempl and Spiliopoulou (2015), Advances in Intelligent Data Analysis.
    """

    pool: PoolProblem
    budget: sims.Count
    window: sims.Count = 100

    def bind(self, policy: sims.Policy, horizon: int | None) -> sims.Match:
        rows = self.pool.pool_rows
        horizon = horizon or rows
        if not self.budget <= horizon <= rows:
            raise sims.InputError(
                f"the horizon of a stream counts rows, and should be from its budget of "
                f"{self.budget:,} labels to its {rows:,} rows, not {horizon:,}"
            )
        if self.pool.batch > 1:
            raise sims.InputError("a stream labels one row at a time: leave its pool's batch at 1")
        rated = min(self.window + LOOKAHEAD, horizon)
        setting = self.pool.setting(labels=self.budget, candidates=rated, is_stream=True)
        match = self.pool.match(policy, horizon, setting, self.budget + horizon // LOOKAHEAD)
        problem = BoundStream(**parameters(match.problem), budget=self.budget, window=self.window)
        return dataclasses.replace(match, problem=problem, unit="rows")
