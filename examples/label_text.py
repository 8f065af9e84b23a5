"""Label documents in rounds, and stop once more labels no longer change the predictions."""

import active

texts, truth = active.Documents(rows=3000, rare=0.2, emphasis=5).load()
labeller = active.Labeller(texts, active.Diverse(active.Margin()))

steady_rounds = 0
while steady_rounds < 2 and len(labeller.labelled) < 600:
    rows = labeller.suggest(20)
    labeller.teach(rows, truth[rows])  # here a person would read texts[row]
    kappa = labeller.stability(last=20)
    steady_rounds = steady_rounds + 1 if kappa > 0.99 else 0
    error = (labeller.predict() != truth).mean()
    print(f"{len(labeller.labelled):3} labels: kappa {kappa:.3f}, error {error:.1%}")
