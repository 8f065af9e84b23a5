"""b-bit minwise hashing against feature hashing, at the same number of bits a document.

Run it as it is for long made-up documents, or give a file with a label, a tab and a text a line.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import active
from sims.tables import read_table

if len(sys.argv) > 1:
    table = read_table(sys.argv[1], header=False)
    labels, documents = table.text("1"), table.text("2")
else:  # each has 150 of the 600 words of one of ten templates, and 150 other words
    rng = np.random.default_rng(1)
    templates, labels = rng.integers(10**6, size=(10, 600)), rng.integers(10, size=1000)
    kept = [rng.choice(templates[label], 150, replace=False) for label in labels]
    documents = [" ".join(map(str, [*own, *rng.integers(10**6, size=150)])) for own in kept]


def error(X):
    """Train on every other document, and test on the rest."""
    return 1 - LinearSVC().fit(X[::2], labels[::2]).score(X[1::2], labels[1::2])


def hashed(buckets):
    vectoriser = HashingVectorizer(n_features=buckets, token_pattern=r"\w+", norm=None)
    return vectoriser.transform(documents).toarray()


errors = {
    bits: {
        "minwise, 8 bits a hash": error(active.MinwiseHasher(bits // 8, 8).transform(documents)),
        "feature hashing, 8 bits a bucket": error(normalize(hashed(bits // 8).clip(-128, 127))),
        "feature hashing, 1 bit a bucket": error(normalize(hashed(bits) > 0)),
    }
    for bits in (128, 512, 2048)
}
print(pd.DataFrame(errors).rename_axis(columns="test error, by bits a document").round(3))
