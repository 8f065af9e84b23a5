import itertools

import numpy as np
import pytest
from scipy import special

import active
import sims
from active.sequences.strategies import prioritise

pytest.importorskip("pycrfsuite")


@pytest.mark.parametrize("kind", active.SentenceStrategy.__subclasses__())
def test_protocol(kind):
    assert sims.check_policy(kind(), compiled=False)


def enumerated(tagger, crf, words):
    """Every tagging and its chance, from the weights alone."""
    weights, features = tagger._tagger.info(), crf.features(words)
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
def test_scores_match_enumeration(normalise):
    crf, corpus = active.CRF(c2=1), active.GeneratedSentences(count=10, tags=3).load()
    tagger = crf.fit(
        [crf.encode(words) for words, _ in corpus[:3]], [tags for _, tags in corpus[:3]]
    )
    sentences = [words[:length] for length, (words, _) in enumerate(corpus[5:], 1)]
    expected = []
    for words in sentences:
        taggings, chances = enumerated(tagger, crf, words)
        marginals = np.sort([chances @ (taggings == tag) for tag in tagger.labels], axis=0)
        sums = (
            -np.log(chances.max()),
            special.entr(marginals).sum(),
            (1 - marginals[-1] + marginals[-2]).sum(),
        )
        expected.append(np.array(sums) / (len(words) if normalise else 1))
    kinds = active.LeastConfidentSequence, active.TokenEntropy, active.TokenMargin
    for kind, wanted in zip(kinds, np.transpose(expected), strict=True):
        encoded = [crf.encode(words) for words in sentences]
        places, scores = prioritise(kind(normalise), tagger, encoded, np.random.default_rng(0))
        assert places.tolist() == np.argsort(-wanted).tolist()
        np.testing.assert_allclose(scores, wanted[places], atol=1e-4)
