import pytest

import sims
from active.sequences.conll import read_sentences

CONLLU = "# text = x\n1-2\tdont" + "\t_" * 8 + "\n"
for number, (word, tag) in enumerate([("#", "X"), ('"', "Y"), ("é", "Z")], 1):
    CONLLU += f"{number}\t{word}\tlemma\t{tag}" + "\t_" * 6 + "\n"
CONLLU += "\n1\tb" + "\t_" * 8
PLAIN = '#\tX\n"\tY\né\tZ\n\nb\t_\n'


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        'Word\tTag\n# a note\n#\tX\t\n"\tY\ne\u0301\tZ\n\t\n\nb'.encode(),
        '-DOCSTART- -X- O\n\n# a X\n" b Y\né c Z\n\n# line = 3\nb d\n'.encode(),
        CONLLU.encode(),
    ],
)
def test_every_form_reads_alike(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    read = [(each.words, each.tags) for each in read_sentences(tmp_path / "text")]
    assert read == [(("#", '"', "é"), ("X", "Y", "Z")), (("b",), ("",))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "no sentences"),
        ("a X\nNew York Y\nb Z\n", "line 2 has 3 columns"),
        ("a\tX\n" * 5001, "empty line after each sentence"),
        (None, "Cannot read"),
    ],
    ids=["empty", "ragged", "endless", "missing"],
)
def test_bad_files_are_named(tmp_path, text, message):
    if text is not None:
        (tmp_path / "text").write_text(text)
    with pytest.raises(sims.InputError, match=message):
        read_sentences(tmp_path / "text")
