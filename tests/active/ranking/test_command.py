import pandas as pd
import pytest

import active
import sims
from active.ranking.command import rank

# Each file says: 007 beat b twice, c beat 007, and b drew with c.
LAYOUTS = {
    "Loser,Winner,draw\nb,007,no\nb,007,\n007,c,0\nb,c,yes\n": {},
    "winner;loser;tie;count\n007;b;0;2\nc;007;0;1\nb;c;1;1\n": {},
    "away_score,home_team,away_team,home_score\n0,007,b,1\n3,b,007,2\n0,c,007,9\n1,b,c,1\n": {},
    "team1,score1,team2,score2\n007,1,b,0\nb,2,007,3\nc,9,007,0\nb,1,c,1\nb,,c,\n": {},
    "model_a,model_b,winner\n007,b,model_a\nb,007,007\n007,c,model_b\nb,c,tie (bothbad)\n": {},
    "a,b,winner\n007,b,007\nb,007,007\nc,007,c\nb,c,draw\n": {},
    "winner,loser,result\n007,b,win\n007,b,\nc,007,win\nb,c,Draw\n": {},
    "White,Black,Result\n007,b,1-0\nb,007,0-1\nc,007,1-0\nb,c,1/2-1/2\n": {},
    "HomeTeam,AwayTeam,result\n007,b,H\nb,007,A\nc,007,H\nb,c,D\n": {},
    "p,q,r,s\n007,b,1,0\nb,007,2,3\nc,007,9,0\nb,c,1,1\n": {
        "items": ("p", "q"),
        "scores": ("r", "s"),
    },
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="results.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", LAYOUTS)
def test_every_layout_gives_the_same_order(write, tmp_path, text):
    rank([write(text)], out=tmp_path / "order.parquet", **LAYOUTS[text])
    fit = active.fit_strengths(["007", "007", "c", "b"], ["b", "b", "007", "c"], draws=[0, 0, 0, 1])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "order.parquet"), fit.table())


def test_football(shared, tmp_path, capsys):
    rank([shared / "ranking" / "football.csv"], out=tmp_path / "order.csv")
    order = pd.read_csv(tmp_path / "order.csv")
    assert order["item"][:3].tolist() == ["Brazil", "France", "Argentina"]
    assert order["comparisons"].sum() == 2 * 9303
    assert "2 groups of items were never compared" in capsys.readouterr().out


def test_pairs_can_be_filled_in_and_read_back_but_not_written_over(write, tmp_path, capsys):
    results, out = write("good,bad\na,b\nb,c\nc,d\n"), tmp_path / "next.csv"
    columns = {"winner": "good", "loser": "bad"}
    for _ in range(2):
        rank([results], next_pairs=3, out=out, **columns)
    pairs = pd.read_csv(out)
    pairs.assign(winner=[pairs["first"][0], "draw", ""]).to_csv(out, index=False)
    rank([results, out], **columns)
    printed = capsys.readouterr().out
    assert "5 comparisons, 1 drawn" in printed
    assert "1 of 3 rows" in printed
    for kept in (out, results):
        before = kept.read_bytes()
        with pytest.raises(sims.InputError, match="another name"):
            rank([results], next_pairs=3, out=kept, **columns)
        assert kept.read_bytes() == before


@pytest.mark.parametrize("text", ["notes", '"a\n,,', "rank,item,strength,stderr,comparisons,mine"])
def test_a_file_of_the_users_is_not_written_over(write, text):
    with pytest.raises(sims.InputError, match="would be lost"):
        rank([write("winner,loser\na,b\n")], out=write(text, "mine.csv"))


def test_names_stay_text(write, tmp_path, capsys):
    rank([write("winner,loser\n=1+1,[red]x\n[red]x,a\x1b[2J\nNA,b\n")], out=tmp_path / "order.csv")
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert "[red]x" in printed
    assert "line 4: 'NA' is taken for an item" in printed
    assert "'=1+1" in (tmp_path / "order.csv").read_text()


def test_spellings_are_merged_within_and_between_files(write, capsys):
    rank(
        [write("winner,loser\nAnn,Bo\nBo,Ann\nANN.,Bo\n"), write("winner,loser\nbo,Ann\n", "2.csv")]
    )
    printed = capsys.readouterr().out
    assert "2 items" in printed
    assert "'ANN.' and 'Ann' do are taken for one" in printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser\n", "no comparisons"),
        ("x,y\na,b\nb,c\n", "cannot tell who won"),
        ("winner,loser\na,b\nb,\n", "line 3: loser is empty"),
        ("winner,loser\na,b\nb,b\n", "line 3: .* itself"),
        ("first,second,winner\na,b,a\na,b,c\n", "line 3: winner should be"),
        ("home,away,home goals,away goals\na,b,1,0\na,b,two,1\n", "line 3.*two"),
        ("home,away,home goals,away goals\na,b,1,0\na,b,,1\n", "line 3: one score"),
        ("first,second,winner\na,b,\n", "no row with a result"),
    ],
)
def test_bad_files_are_named(write, text, message):
    with pytest.raises(sims.InputError, match=message):
        rank([write(text)])
