import re

import numpy as np
import pytest

import active
import sims


def messages(shared):
    lines = (shared / "text" / "sms.tsv").read_text(encoding="utf-8").strip().split("\n")
    return [line.partition("\t")[2] for line in lines]


def race_datasketch(race, case, texts, hashes):
    """datasketch is handed each text's distinct words, already encoded; we start from the text."""
    datasketch = pytest.importorskip("datasketch")
    sets = [[word.encode() for word in set(re.findall(r"\w+", text.lower()))] for text in texts]
    race(
        f"Minwise hashing, {case}, {hashes} hashes",
        lambda: active.MinwiseHasher(hashes).transform(texts),
        "datasketch.MinHash.bulk",
        lambda: datasketch.MinHash.bulk(sets, num_perm=hashes),
        target=10,
    )


@pytest.mark.parametrize("hashes", [128, 512])
def test_short_messages(race, shared, hashes):
    race_datasketch(race, "5,574 text messages", messages(shared), hashes)


def test_long_documents(race):
    words = np.random.default_rng(0).integers(10**5, size=(1000, 1000))
    texts = [" ".join(map(str, document)) for document in words]
    race_datasketch(race, "1,000 documents of 1,000 words", texts, 128)


def test_clifford_network(benchmark):
    pool = active.Circle(learner=active.CliffordNetwork())
    benchmark.pedantic(
        lambda: sims.run(pool, active.Margin(), horizon=100, runs=1, jobs=1), warmup_rounds=1
    )


@pytest.mark.parametrize(
    "strategy", [active.LeastConfidentSequence, active.TokenEntropy, active.TokenMargin]
)
def test_sentence_strategies(benchmark, strategy):
    pytest.importorskip("pycrfsuite")
    pool = active.GeneratedSentences(batch=200)
    benchmark.pedantic(
        lambda: sims.run(pool, strategy(), horizon=2000, runs=1, jobs=1), warmup_rounds=1
    )
