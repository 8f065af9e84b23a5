import sys

import numpy as np
import pytest

import active
import sims

pytest.importorskip("pycrfsuite")


def curve(result, metric, policy="Random"):
    curves = result.curves
    return curves[(curves["metric"] == metric) & (curves["policy"] == policy)].set_index("step")[
        "mean"
    ]


def test_tokens_are_counted_and_doubt_saves_some():
    pool, policies = active.GeneratedSentences(250, batch=250), {"doubt": active.TokenMargin()}
    result = sims.run(pool, {"Random": active.Random(), **policies}, horizon=1250, runs=3, jobs=1)
    spent, errors = curve(result, "labels", "doubt"), curve(result, "error", "doubt")
    assert ((spent <= spent.index) & (spent > spent.index - 25)).all()
    assert errors[250] == curve(result, "error")[250]
    assert active.labels_saved(result).set_index("policy").loc["doubt", "saved"] > 0
    by_token = errors.reindex(range(1, 1251)).ffill().fillna(1)
    excess = by_token - curve(result, "whole_pool_error", "doubt")[1250]
    assert curve(result, "regret", "doubt")[1250] == pytest.approx(excess.sum())


def test_neither_test_sentences_nor_their_repeats_are_trained_on():
    tags = np.random.default_rng(0).choice(["A", "B"], 200)
    sentences = [[(f"w{number}", str(tag))] for number, tag in enumerate(tags)] * 3
    learner = active.CRF(features=lambda words: [[word] for word in words])
    pool = active.TaggedSentences(sentences=sentences, learner=learner, batch=210)
    result = sims.run(pool, active.Random(), horizon=420, runs=2, jobs=1)
    assert min(curve(result, "error")[420], curve(result, "whole_pool_error")[420]) > 0.3


def test_real_sentences_are_tagged_well(shared):
    pool = active.TaggedSentences(shared / "text" / "en_pud_upos.tsv", batch=2000)
    assert len(pool.load()) == 1000
    result = sims.run(pool, active.Random(), horizon=2000, runs=1, jobs=1)
    assert curve(result, "whole_pool_error")[2000] < 0.11 < curve(result, "error")[2000] < 0.22


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrfsuite", None)
    with pytest.raises(sims.InputError, match=r"regretlab\[crf\]"):
        sims.run(active.GeneratedSentences(10), active.Random(), horizon=20)


@pytest.mark.parametrize(
    ("pool", "policy", "horizon", "message"),
    [
        (active.GeneratedSentences(10), active.Margin(), 10, "strategy for sentences"),
        (active.GeneratedSentences(10), active.Random(), 10**4, "at most"),
        (active.GeneratedSentences(batch=1), active.Random(), 2000, "batch"),
        (active.TaggedSentences(sentences=[[("a", "X")]]), active.Random(), 1, "1 different tags"),
        (active.TaggedSentences(sentences=[[("a", "X"), ("b", "Y")]]), active.Random(), 1, "few"),
    ],
)
def test_bad_input_is_named(pool, policy, horizon, message):
    with pytest.raises(sims.InputError, match=message):
        pool.bind(policy, horizon)
