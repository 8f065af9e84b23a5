"""Rules and losses as they are named on the command line."""

import experts
from experts.panels.losses import Loss, Pinball, as_loss, kind_of
from experts.protocol import Rule
from sims import InputError
from sims.command.names import build
from sims.studies.classes import classes_in

USUAL_RIVALS = ("Uniform", "MLPoly", "BOA", "EWA", "FixedShare")


def built_in_rules() -> dict[str, type[Rule]]:
    return {n: cls for n, cls in classes_in(experts, Rule).items() if not n.endswith("Rule")}


def named_rule(text: str) -> Rule:
    """The rule for "BOA", "ml-poly", "EWA(learning_rate=0.1)" or "mine.py:MyRule(c=2)"."""
    rule: Rule = build(text, Rule, "experts")
    return rule


def named_loss(text: str, quantile: float | None) -> Loss:
    loss = as_loss(build(text, Loss, "experts") if {":", "("} & set(text) else text)
    if quantile is None:
        return loss
    if kind_of(loss) != "pinball":
        raise InputError("--quantile goes with --loss pinball.")
    return as_loss(Pinball(quantile))
