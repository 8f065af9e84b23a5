"""``regretlab suggest`` for sentences."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from active.sequences.conll import Sentence, read_sentences
from active.sequences.crf import CRF
from active.sequences.pools import check_tags
from active.sequences.strategies import LeastConfidentSequence, prioritise
from sims import InputError
from sims.command.overwrite import check_replaceable, replacing
from sims.tables import write_atomically


def suggest_sentences(
    path: str | Path,
    count: int,
    out: str | Path | None = None,
    labels: Sequence[str | Path] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> str:
    """Choose the ``count`` untagged sentences of a CoNLL-style file that are most worth tagging.

    A CRF learns from the tagged sentences there and in ``labels``, which are earlier outputs once
    filled in. The chosen ones go to ``out``, whole, each under a comment with its line and score.
    Gives the text to show: a summary, or with no ``out`` the sentences. ``notes`` is told of any
    code page that was assumed.
    """
    if count < 1:
        raise InputError(f"the number of sentences should be at least 1, not {count}")
    path, filled = Path(path), [Path(each) for each in labels or ()]
    sentences = read_sentences(path, encoding, notes)
    given = sentences + [each for file in filled for each in read_sentences(file, None, notes)]
    if out is not None:
        check_replaceable(Path(out), [path, *filled])
    tagged = {each.words: each for each in given if each.is_tagged}  # a later tagging corrects
    waiting = list({s.words: s for s in reversed(sentences) if s.words not in tagged}.values())
    if not waiting:
        raise InputError(
            f"every sentence of {path.name} is tagged, so there is none to suggest: "
            "an untagged word has _ or nothing in the last column"
        )
    learner, tagger = CRF(), None
    if tagged:
        check_tags({tag for each in tagged.values() for tag in each.tags}, path.name, least=1)
        encoded = [learner.encode(words) for words in tagged]
        tagger = learner.fit(encoded, [each.tags for each in tagged.values()])
    encoded = [learner.encode(each.words) for each in waiting]
    places, scores = prioritise(
        LeastConfidentSequence(), tagger, encoded, np.random.default_rng(seed)
    )
    chosen = [waiting[place] for place in places[:count]]
    text = "".join(map(_block, chosen, scores))
    if out is None:
        return text
    with replacing(Path(out)), write_atomically(out) as temporary:
        temporary.write_text(text, encoding="utf-8")
    how = f"by a CRF trained on {len(tagged):,}" if tagged else "at random, as none is tagged yet"
    partly = len({s.words for s in given if any(s.tags) and s.words not in tagged})
    tokens = sum(len(each.words) for each in chosen)
    said = [
        f"Wrote {len(chosen):,} of {len(waiting):,} untagged sentences ({tokens:,} tokens) to "
        f"{out}, chosen {how}."
    ]
    if partly:
        said.append(f"Sentences tagged only in part, which count as untagged: {partly:,}.")
    batches = " ".join(map(str, [*filled, out]))
    said.append(f"Fill in their tags, then run again with --labels {batches} and another --out.")
    return "\n".join([*said, ""])


def _block(sentence: Sentence, score: float) -> str:
    comments = f"# line = {sentence.line}", f"# score = {score:.4f}"
    return "\n".join([*comments, *sentence.typed, "\n"])
