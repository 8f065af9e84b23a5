"""Each strategy for sentences as a bare python-crfsuite loop."""

import math
import tempfile

import numpy as np
import pycrfsuite
from scipy.special import entr

SETTINGS = {"c1": 0.0, "c2": 0.05, "max_iterations": 30, "feature.possible_transitions": True}


def tagging(items, tags, sides, batch, tokens, doubt):
    """The test error after each batch. The first sentences of the pool are bought first."""
    (waiting, test), bought, errors, tagger = sides, [], [], pycrfsuite.Tagger()
    lengths, true = np.array([len(each) for each in tags]), [t for k in test for t in tags[k]]
    for purse in range(batch, tokens + 1, batch):
        if bought:
            labels, doubts = tagger.labels(), []
            for k in waiting:
                tagger.set(items[k])
                doubts.append(doubt(tagger, labels, len(tags[k])))
            waiting = waiting[np.argsort(-np.array(doubts) / lengths[waiting])]
        count = np.searchsorted(lengths[waiting].cumsum(), purse - lengths[bought].sum(), "right")
        bought, waiting = [*bought, *waiting[:count]], waiting[count:]
        trainer = pycrfsuite.Trainer("lbfgs", SETTINGS, verbose=False)
        for k in bought:
            trainer.append(items[k], tags[k])
        with tempfile.NamedTemporaryFile() as file:
            trainer.train(file.name)
            tagger.open(file.name)
        given = [tag for k in test for tag in tagger.tag(items[k])]
        errors.append(sum(map(str.__ne__, given, true)) / len(true))
    return errors


def least_confident_sequence(tagger, labels, length):
    return -math.log(tagger.probability(tagger.tag()))


def _marginals(tagger, labels, length):
    return np.array([[tagger.marginal(label, k) for label in labels] for k in range(length)])


def token_entropy(tagger, labels, length):
    return entr(_marginals(tagger, labels, length)).sum()


def token_margin(tagger, labels, length):
    chances = np.sort(_marginals(tagger, labels, length))
    return length - (chances[:, -1] - chances[:, -2]).sum()
