"""Blend three forecasts of daily load: one breaks half-way, and one starts late."""

import numpy as np
import pandas as pd

import experts

rng = np.random.default_rng(1)
days = np.arange(400)
load = 60_000 + 8_000 * np.cos(days / 58) + rng.normal(0, 800, len(days))
forecasts = pd.DataFrame(
    {
        "regression": load + rng.normal(0, 700, len(days)) + 4_000 * (days >= 200),
        "yesterday": np.append(np.nan, load[:-1]),
        "boosting": np.where(days >= 100, load + rng.normal(-600, 900, len(days)), np.nan),
    },
    index=pd.date_range("2024-01-01", periods=len(days)),
)
load[-1] = np.nan  # today's outcome is not in yet

fit = experts.blend(forecasts, load)
print(
    fit.summary(switches=2)[["name", "rows", "rmse", "blend_rmse"]].round().to_string(index=False)
)
print(f"\nToday: {fit.predictions[-1]:,.0f} MW")
for name, weight in zip(fit.names, fit.weights[-1], strict=True):
    print(f"  {weight:4.0%} {name}")
