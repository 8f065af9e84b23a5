import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import sims
from active import MinwiseHasher

TEXTS = ["Héllo, wörld_2 — ΟΔΟΣ 😀 你好!", "", "a", "...", "the cat sat on the mat", "x\0y \ud800"]


def agreement(hasher, first, second):
    return np.equal(*hasher.signatures([first, second])).mean()


@pytest.mark.parametrize("bits", [1, 2, 8, 16])
@pytest.mark.parametrize(("size", "common"), [(1, 0), (2, 1), (50, 0), (50, 20), (300, 270)])
def test_agreement_has_the_formula_s_mean_and_a_binomial_spread(bits, size, common):
    first, second = list(range(size)), list(range(size - common, 2 * size - common))
    rates = [agreement(MinwiseHasher(512, bits, seed=seed), first, second) for seed in range(40)]
    chance = 2.0**-bits + (1 - 2.0**-bits) * common / (2 * size - common)
    spread = np.sqrt(chance * (1 - chance) / 512)
    assert np.mean(rates) == pytest.approx(chance, abs=4 * spread / np.sqrt(40) + 5e-5)
    assert np.std(rates) < 1.5 * spread + 3e-4


@pytest.mark.parametrize(
    ("options", "first", "second", "resemblance"),
    [
        ({"ngram_range": (2, 2)}, "a b c d", "b a c d", 1 / 5),
        ({"ngram_range": (1, 2)}, "a b c", "c b a", 3 / 7),
        ({"ngram_range": (3, 3), "analyzer": "char"}, "abcde", "bcdef", 2 / 4),
        ({"ngram_range": (3, 3)}, "too short", "too brief", 0),
        ({"lowercase": False}, "A b", "a b", 1 / 3),
    ],
)
def test_shingles(options, first, second, resemblance):
    rate = agreement(MinwiseHasher(8192, 16, **options), first, second)
    assert rate == pytest.approx(resemblance, abs=0.02)


def test_text_is_split_as_a_regular_expression_would_in_any_container():
    hasher = MinwiseHasher(ngram_range=(1, 2))
    expected = hasher.signatures([re.findall(r"\w+", text.lower()) for text in TEXTS])
    for documents in (TEXTS, iter(TEXTS), pd.DataFrame({"text": TEXTS}, dtype=object)):
        np.testing.assert_array_equal(hasher.signatures(documents), expected)
    np.testing.assert_array_equal(hasher.signatures(TEXTS * 700), np.tile(expected, (700, 1)))


def test_rows_expand_the_signatures_and_empty_documents_are_zero():
    hasher = MinwiseHasher(16, 3)
    expected = np.eye(8)[hasher.signatures(TEXTS)].reshape(len(TEXTS), -1) / 4
    expected[[1, 3]] = 0
    np.testing.assert_array_equal(hasher.transform(TEXTS).toarray(), expected)
    assert hasher.transform([]).shape == (0, len(hasher.get_feature_names_out()))


def test_a_matrix_row_is_the_set_of_its_non_zero_columns():
    hasher, dense = MinwiseHasher(4096, 16), np.array([[1.0, 2, 0, 0], [0, 5, -1, 0]])
    stored_zero = sparse.csr_array(([1, 1, 0, 1, 1], [0, 1, 3, 1, 2], [0, 3, 5]))
    np.testing.assert_array_equal(hasher.signatures(dense), hasher.signatures(stored_zero))
    assert np.equal(*hasher.signatures(dense)).mean() == pytest.approx(1 / 3, abs=0.03)


def test_another_process_gives_the_same_hashes(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    code = "import active; print(active.MinwiseHasher(8).signatures([{'a', 'é', 'c'}]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str(MinwiseHasher(8).signatures(["a é c"]).tolist())


def test_it_works_in_a_pipeline():
    model = clone(make_pipeline(MinwiseHasher(seed=3), LogisticRegression()))
    model.fit(["win cash now", "see you at lunch"], ["spam", "ham"])
    assert model.predict(["cash now", "at lunch"]).tolist() == ["spam", "ham"]


@pytest.mark.parametrize(
    ("options", "documents", "message"),
    [
        ({"bits": 0}, ["a"], "bits"),
        ({"hashes": 10**9}, ["a"], "hashes"),
        ({"ngram_range": (2, 1)}, ["a"], "ngram_range"),
        ({"analyzer": "words"}, ["a"], "analyzer"),
        ({"ngram_range": (1, 2)}, [{"a", "b"}], "no order"),
        ({}, "one text", "list of documents"),
        ({}, ["a", None], "document 1"),
        ({}, np.array([["a", "b"]]), "one column"),
    ],
)
def test_bad_input_is_named(options, documents, message):
    with pytest.raises(sims.InputError, match=message):
        MinwiseHasher(**options).transform(documents)


def test_vowel_marks_stay_in_their_words():
    hasher = MinwiseHasher()
    np.testing.assert_array_equal(
        hasher.signatures(["किताब कुतुब"]), hasher.signatures([["किताब", "कुतुब"]])
    )
