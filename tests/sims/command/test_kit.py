import dataclasses
import hashlib
import json

import pytest

import bandits
import sims
from sims.command import main, names
from sims.command.lists import split
from sims.command.overwrite import check_replaceable, replacing
from sims.tables import ReadOptions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ucb-1", bandits.UCB1()),
        ("bandits.EpsilonGreedy(0.25)", bandits.EpsilonGreedy(0.25)),
        (" FirstArms(UCBV(exploration=2)) ", bandits.FirstArms(bandits.UCBV(2))),
        ("FirstArms(policy=MOSS)", bandits.FirstArms(bandits.MOSS())),
    ],
)
def test_names_with_arguments(text, expected):
    assert names.build(text, sims.Policy, None) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("UCB", "did you mean"),
        ("UCB1(", "Cannot read"),
        ("UCB1(1)(2)", "Cannot read"),
        ("UCB1(**{})", "Cannot read"),
        ("UCB1(1, 2, 3, 4)", "takes the parameters"),
        ("EpsilonGreedy(rat=1)", "rat"),
        ("EpsilonGreedy(__import__('os').getpid())", "Cannot read"),
    ],
)
def test_bad_names(text, message):
    with pytest.raises(sims.InputError, match=message):
        names.build(text, sims.Policy, "bandits")


def test_lists_of_names_take_commas():
    assert split(["A,B(x=1,y=C(2,3))", "D"]) == ["A", "B(x=1,y=C(2,3))", "D"]


def test_only_an_unchanged_output_is_replaced(tmp_path):
    out = tmp_path / "out.csv"
    for text in ("first", "second"):
        with replacing(out):
            out.write_text(text)
    with pytest.raises(sims.InputError, match="is an input"):
        check_replaceable(out, [tmp_path / "." / "out.csv"])
    out.write_text("Second")
    with pytest.raises(sims.InputError, match="has changed"):
        check_replaceable(out)


def test_a_blend_folder_of_the_first_release_is_still_ours(tmp_path):
    (out := tmp_path / "scores.csv").write_bytes(b"old")
    record = {"version": 1, "sha256": {out.name: hashlib.sha256(b"old").hexdigest()}}
    (tmp_path / ".regretlab-blend.json").write_text(json.dumps(record))
    with replacing(out):
        out.write_text("new")
    out.write_bytes(b"old")
    with pytest.raises(sims.InputError, match="has changed"):
        check_replaceable(out)


@pytest.mark.parametrize("command", ["blend", "rank", "suggest"])
def test_every_command_that_reads_a_table_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    printed = capsys.readouterr().out
    assert all(f"--{f.name.replace('_', '-')} " in printed for f in dataclasses.fields(ReadOptions))


@pytest.mark.parametrize(
    "line", ["--items p q a.csv b.csv", "--items p,q a.csv,b.csv", "a.csv b.csv --items=p,q"]
)
def test_pairs_and_files_take_commas(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("p,q,r,winner\nx,y,z,x\n")
    with pytest.raises(SystemExit):
        main(["rank", *line.split()])
    assert "2 items, 2 comparisons" in capsys.readouterr().out
