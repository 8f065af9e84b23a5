"""What does it cost to ask for labels in batches, or from a stream, and not one at a time?"""

import active
import sims

pools = {
    "one at a time": active.Bundled("digits"),
    "batches of 30": active.Bundled("digits", batch=30),
}
strategies = {
    "Random": active.Random(),
    "Margin": active.Margin(),
    "Diverse(Margin)": active.Diverse(active.Margin()),
}
result = sims.run(pools, strategies, horizon=100, runs=3, compiled=False)
print(active.labels_saved(result).to_string())
result.plot(metric="error").savefig("learning-curves.png")

stream = active.Stream(active.Bundled("digits"), budget=100)
result = sims.run(stream, [active.Random(), active.Margin()], runs=3, compiled=False)
print(result.summary().query("metric == 'error'")[["policy", "mean", "stderr"]])
