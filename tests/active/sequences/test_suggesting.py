import pytest

import sims
from active.sequences.conll import read_sentences
from active.sequences.suggestions import suggest_sentences

pytest.importorskip("pycrfsuite")

TAGGED = "the\tDET\ncat\tNOUN\n\nthe\tDET\ndog\tNOUN\n\nRun\tVERB\n!\tPUNCT\n\n"
UNTAGGED = "the\ncat\n\nthe\ncow\n\n# id = 7\n42\n%\n\n42\n%\n\nthe\ndot\n"


def words(path):
    return [" ".join(each.words) for each in read_sentences(path)]


def test_a_whole_round_of_tagging(tmp_path):
    pool, first, second = (tmp_path / name for name in ("pool.conll", "1.conll", "2.conll"))
    pool.write_text(TAGGED + UNTAGGED)
    for _ in range(2):
        assert "1 of 3 untagged" in suggest_sentences(pool, 1, first, [])
    assert first.read_text() == suggest_sentences(pool, 1, None, None)
    assert first.read_text().startswith("# line = 17\n")
    assert first.read_text().endswith("# id = 7\n42\t_\n%\t_\n\n")
    first.write_text(first.read_text().replace("_", "NUM"))
    suggest_sentences(pool, 9, second, [first])
    assert sorted(words(second)) == ["the cow", "the dot"]
    for kept in (pool, first):
        with pytest.raises(sims.InputError, match="another name"):
            suggest_sentences(pool, 1, kept, [])
    assert pool.read_text() == TAGGED + UNTAGGED
    assert "NUM" in first.read_text()


def test_with_no_tags_the_choice_is_random(tmp_path):
    (tmp_path / "pool").write_text(UNTAGGED)
    assert "at random" in suggest_sentences(tmp_path / "pool", 9, tmp_path / "out", [])
    assert len(words(tmp_path / "out")) == 4


def test_with_every_tag_there_is_nothing_to_choose(tmp_path):
    (tmp_path / "pool").write_text(TAGGED)
    with pytest.raises(sims.InputError, match="none to suggest"):
        suggest_sentences(tmp_path / "pool", 1, None, [])
