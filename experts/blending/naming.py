"""Rules and losses as they are named on the command line."""

import ast
import dataclasses
import difflib
import re
from pathlib import Path
from typing import Any

import experts
from experts.losses import Loss, Pinball, as_loss, kind_of
from experts.rules.base import Rule
from sims import InputError
from sims.studies.classes import classes_in, find_class

USUAL_RIVALS = ("Uniform", "MLPoly", "BOA", "EWA", "FixedShare")


def built_in_rules() -> dict[str, type[Rule]]:
    return {n: cls for n, cls in classes_in(experts, Rule).items() if not n.endswith("Rule")}


def named_rule(text: str) -> Rule:
    """The rule for "BOA", "ml-poly", "EWA(learning_rate=0.1)" or "mine.py:MyRule(c=2)"."""
    name, arguments = _split(text)
    rules = built_in_rules()
    by_key = {_key(known): known for known in rules}
    if _key(name) in by_key:
        rule: Rule = _built(rules[by_key[_key(name)]], arguments)
    elif ":" in name or "." in name:
        rule = _built(find_class(name, Path.cwd(), Rule), arguments)
    else:
        close = difflib.get_close_matches(_key(name), by_key, n=1)
        hint = f"did you mean {by_key[close[0]]}? The" if close else "the"
        raise InputError(f"No rule is called {name!r}; {hint} rules are {', '.join(rules)}.")
    return rule


def named_loss(text: str, quantile: float | None) -> Loss:
    name, arguments = _split(text)
    loss: Loss = (
        _built(find_class(name, Path.cwd(), Loss), arguments) if ":" in name else as_loss(text)
    )
    if quantile is None:
        return loss
    if kind_of(loss) != "pinball":
        raise InputError("--quantile goes with --loss pinball.")
    return as_loss(Pinball(quantile))


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _split(text: str) -> tuple[str, dict[str, Any]]:
    name, opening, rest = text.strip().rpartition("(") if text.endswith(")") else (text, "", "")
    try:
        call: Any = ast.parse(f"f({rest}" if opening else "f()", mode="eval").body
        if not call.args:
            return name.strip(), {each.arg: ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError, AttributeError, TypeError):
        pass
    raise InputError(f"Cannot read {text!r}; write it like 'EWA(learning_rate=0.1)'.")


def _built(cls: Any, arguments: dict[str, Any]) -> Any:
    known = [field.name for field in dataclasses.fields(cls) if field.init]
    try:
        return cls(**arguments)
    except TypeError:
        takes = f"the parameters {', '.join(known)}" if known else "no parameters"
        raise InputError(f"{cls.__name__} takes {takes}.") from None
