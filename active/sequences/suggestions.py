"""``regretlab suggest`` for sentences."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from active.sequences.conll import Sentence, read_sentences
from active.sequences.crf import CRF
from active.sequences.entities import are_entity_tags, entity_f1
from active.sequences.pools import check_tags
from active.sequences.strategies import LeastConfidentSequence, prioritise
from active.sequences.tagger import Encoded, Reading, stacked
from sims import InputError
from sims.command.overwrite import check_replaceable, replacing
from sims.tables import write_atomically

_FEWEST = 8  # tagged sentences, to hold a quarter out


def suggest_sentences(
    path: str | Path,
    count: int,
    out: str | Path | None = None,
    labels: Sequence[str | Path] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    notes: list[str] | None = None,
    predict: bool = False,
) -> str:
    """Choose the ``count`` untagged sentences of a CoNLL-style file that are most worth tagging.

    A CRF learns from the tagged sentences there and in ``labels``, which are earlier outputs once
    filled in. The chosen ones go to ``out``, whole, each under a comment with its line and score.
    Gives the text to show: a summary, or with no ``out`` the sentences. ``notes`` is told of any
    code page that was assumed, and how good the CRF seems. With ``predict``, every untagged
    sentence is written, with the CRF's tags.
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
        tags = [each.tags for each in tagged.values()]
        tagger = learner.fit(encoded, tags)
        if notes is not None:
            notes.append(_assessment(learner, encoded, tags, seed))
    if predict:
        if tagger is None:
            raise InputError("--predict needs at least one tagged sentence to learn from")
        untagged = [each for each in sentences if each.words not in tagged]
        readings = tagger.read_all(stacked([learner.encode(each.words) for each in untagged]))
        text = "".join(map(_predicted, untagged, readings))
        return _written(text, out) or f"Tagged {len(untagged):,} sentences with a CRF, in {out}.\n"
    encoded = [learner.encode(each.words) for each in waiting]
    places, scores = prioritise(
        LeastConfidentSequence(), tagger, stacked(encoded), np.random.default_rng(seed)
    )
    chosen = [waiting[place] for place in places[:count]]
    if text := _written("".join(map(_block, chosen, scores)), out):
        return text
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


def _written(text: str, out: str | Path | None) -> str:
    """What is left to show."""
    if out is None:
        return text
    with replacing(Path(out)), write_atomically(out) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return ""


def _assessment(
    learner: CRF, encoded: list[Encoded], tags: list[tuple[str, ...]], seed: int
) -> str:
    if len(tags) < _FEWEST:
        return "Too few sentences are tagged to say how good the CRF is."
    order = np.random.default_rng(seed).permutation(len(tags))
    held, kept = np.split(order, [len(tags) // 4])
    tagger = learner.fit([encoded[k] for k in kept], [tags[k] for k in kept])
    true = [tags[k] for k in held]
    predicted = [each.tags() for each in tagger.read_all(stacked([encoded[k] for k in held]))]
    ours, theirs = np.concatenate(predicted), np.concatenate(true)
    commonest, count = Counter(theirs.tolist()).most_common(1)[0]
    f1 = f" Its entity F1 is {entity_f1(true, predicted):.2f}."
    return (
        f"On {len(held):,} tagged sentences held out, the CRF tags "
        f"{(ours == theirs).mean():.0%} of "
        f"the words rightly; always guessing {commonest!r} gets {count / len(theirs):.0%}."
    ) + f1 * are_entity_tags(tag for own in tags for tag in own)


def _predicted(sentence: Sentence, reading: Reading) -> str:
    chance = math.exp(reading.log_confidence())
    comments = f"# line = {sentence.line}", f"# predicted = {chance:.4f}"
    return "\n".join([*comments, *sentence.filled_in(reading.tags()), "\n"])


def _block(sentence: Sentence, score: float) -> str:
    comments = f"# line = {sentence.line}", f"# score = {score:.4f}"
    return "\n".join([*comments, *sentence.typed, "\n"])
