import itertools
import re

import numpy as np
import pytest
from scipy import special

import active
import sims
from active.sequences.strategies import prioritise
from active.sequences.tagger import Tagger, stacked

pycrfsuite = pytest.importorskip("pycrfsuite")


@pytest.mark.parametrize("kind", active.SentenceStrategy.__subclasses__())
def test_protocol(kind):
    assert sims.check_policy(kind(), compiled=False)


@pytest.fixture
def crfsuites_own(monkeypatch):
    """CRFsuite's tagger, which opens each model that is trained."""
    theirs, models = pycrfsuite.Tagger(), []

    def opened(model):
        models.append(model)  # CRFsuite reads it in place
        theirs.open_inmemory(model)
        return Tagger(model)

    monkeypatch.setattr("active.sequences.crf.Tagger", opened)
    return theirs


def with_values(words):
    return [{"size": len(word) / 3, "énd": word[-2:], "in": {"a": "a" in word}} for word in words]


@pytest.mark.parametrize(
    "crf",
    [
        active.CRF(),
        active.CRF(c1=0.3, features=with_values),
        active.CRF(features=lambda words: [[*word[1:]] * (word < "p") for word in words]),
        active.CRF(c1=1000),
    ],
    ids=["default", "values", "repeated or no features", "no weights"],
)
def test_readings_are_crfsuites(crf, crfsuites_own, monkeypatch):
    monkeypatch.setattr("active.sequences.tagger._MOST_SCORES", 400)
    words, tags = zip(*active.GeneratedSentences(count=40, tags=4).load(), strict=True)
    encoded = [crf.encode(each) for each in (*words, words[0][:1], sum(words, ()))]
    tagger, theirs = crf.fit(encoded[:8], tags[:8]), crfsuites_own
    assert tagger.labels == theirs.labels()
    assert list(tagger.read_all(stacked([]))) == []
    for sentence, reading in zip(encoded, tagger.read_all(stacked(encoded)), strict=True):
        for tags in (theirs.tag(sentence.items), reading.tags()):  # the likeliest may be tied
            chance = max(theirs.probability(tags), 1e-300)
            assert reading.log_confidence() == pytest.approx(np.log(chance), abs=1e-9)
        wanted = [[theirs.marginal(tag, k) for tag in tagger.labels] for k in range(len(sentence))]
        np.testing.assert_allclose(reading.marginals(), wanted, atol=1e-12)


def test_some_of_the_sentences_are_tagged_as_by_crfsuite(crfsuites_own, monkeypatch):
    monkeypatch.setattr("active.sequences.tagger._MOST_SCORES", 400)
    crf, which = active.CRF(), np.random.default_rng(0).permutation(60)[:30]
    words, tags = zip(*active.GeneratedSentences(count=60).load(), strict=True)
    encoded = [*map(crf.encode, words)]
    tagger = crf.fit(encoded[:20], tags[:20])
    ours = [tagger.labels[k] for k in tagger.tag_numbers(stacked(encoded).take(which))]
    assert ours == [tag for k in which for tag in crfsuites_own.tag(encoded[k].items)]


@pytest.mark.parametrize(
    "changed",
    [
        lambda model: model[:20],
        lambda model: model + bytes(4),
        lambda model: model.replace(b"FOMC", b"SOMC"),
        lambda model: model.replace(b"FOMCd", b"FOMCe"),
        lambda model: model.replace(b"FEAT", b"WGTS"),
        lambda model: re.sub(b"FEAT.", b"FEAT\x01", model, flags=re.DOTALL),
        lambda model: model.replace(b"CQDB", b"TRIE"),
        lambda model: model[:32] + model[36:40] + model[32:36] + model[40:],
    ],
    ids=["short", "long", "kind", "version", "weights", "their size", "strings", "their order"],
)
def test_another_layout_of_the_model_file_is_refused(changed, monkeypatch):
    monkeypatch.setattr("active.sequences.crf.Tagger", lambda model: Tagger(changed(model)))
    crf = active.CRF()
    with pytest.raises(sims.InputError, match="layout"):
        crf.fit([crf.encode(["the", "cat"])], [["DET", "NOUN"]])


def enumerated(tagger, weights, crf, words):
    """Every tagging and its chance, from the weights alone."""
    features = crf.features(words)
    taggings = list(itertools.product(tagger.labels, repeat=len(words)))
    scores = [
        sum(weights.transitions.get(pair, 0) for pair in itertools.pairwise(tags))
        + sum(
            weights.state_features.get((name, tag), 0)
            for names, tag in zip(features, tags, strict=True)
            for name in names
        )
        for tags in taggings
    ]
    return np.array(taggings), special.softmax(scores)


@pytest.mark.parametrize("normalise", [False, True])
def test_scores_match_enumeration(normalise, crfsuites_own):
    crf, corpus = active.CRF(c2=1), active.GeneratedSentences(count=10, tags=3).load()
    tagger = crf.fit(
        [crf.encode(words) for words, _ in corpus[:3]], [tags for _, tags in corpus[:3]]
    )
    sentences = [words[:length] for length, (words, _) in enumerate(corpus[5:], 1)]
    expected = []
    for words in sentences:
        taggings, chances = enumerated(tagger, crfsuites_own.info(), crf, words)
        marginals = np.sort([chances @ (taggings == tag) for tag in tagger.labels], axis=0)
        sums = (
            -np.log(chances.max()),
            special.entr(marginals).sum(),
            (1 - marginals[-1] + marginals[-2]).sum(),
        )
        expected.append(np.array(sums) / (len(words) if normalise else 1))
    kinds = active.LeastConfidentSequence, active.TokenEntropy, active.TokenMargin
    for kind, wanted in zip(kinds, np.transpose(expected), strict=True):
        encoded = stacked([crf.encode(words) for words in sentences])
        places, scores = prioritise(kind(normalise), tagger, encoded, np.random.default_rng(0))
        assert places.tolist() == np.argsort(-wanted).tolist()
        np.testing.assert_allclose(scores, wanted[places], atol=1e-4)
