import pandas as pd
import pytest

import active
import sims
from active.commands.rank import rank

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
    "Div,HomeTeam,AwayTeam,FTR\nE,007,b,H\nE,b,007,A\nE,c,007,H\nE,b,c,D\n": {},
    "home,away,HG,AG\n007,b,1,0\nb,007,2,3\nc,007,9,0\nb,c,1,1\n": {},
    "home,visitor,result\n007,b,1\nb,007,2\nc,007,1\nb,c,X\n": {},
    "home,away,result\n007,b,+1\nb,007,-1\nc,007,1.0\nb,c,0\n": {},
    "white,black,outcome\n007,b,1\nb,007,0\nc,007,1\nb,c,0.5\n": {},
    "team,opponent,result\n007,b,W\nb,007,L\nc,007,W\nb,c,T\n": {},
    "home,away,home_win,draw\n007,b,1,0\nb,007,0,0\nc,007,1,0\nb,c,0,1\n": {},
    "white_id,black_id,winner\n007,b,white\nb,007,black\nc,007,White\nb,c,both_bad\n": {},
    "Team 1,Goals,Team 2\n007,2-1,b\nb,0:10,007\nc,3–2 (a.e.t.),007\nb,1 - 1,c\nb,,c\n": {},
    "a,b,wins_a,wins_b,ties\nb,007,0,2,0\n007,c,0,1,\nb,c,0,0,1\n": {},
    "option_1,option_2,votes_2,votes_1,draws\nb,007,2,0,0\n007,c,1,0,0\nb,c,0,0,1\n": {},
    "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
    "007,b,1,0,0\nb,007,0,1,0\nc,007,1,0,0\nb,c,0,0,1\n": {},
    "home,away,winner,tie\n007,b,007,NA\nb,007,007,NA\nc,007,c,NA\nb,c,b,c\n": {},
    "winner,loser,winner_pts,loser_pts\n007,b,1,0\n007,b,3,2\nc,007,9,0\nb,c,1,1\n": {},
    "winner,loser,score\n007,b,1-0\n007,b,6-6 7-5\nc,007,9-0\nb,c,1-1\nc,c,1-0\n": {},
    "winner,loser,tie,winner_id,loser_id\nold,b,,1,2\n007,b,,1,2\nc,007,,3,1\nb,c,1,2,3\n": {},
    "x,y,z\n007,b,7\nb,007,8\nc,007,7\nb,c,9\n": {
        "items": ("x", "y"),
        "winner": "z",
        "codes": ["7=first,8=second", "9=draw"],
    },
    "x,y,p,q,r\nb,007,0,2,0\n007,c,0,1,0\nb,c,0,0,1\n": {
        "items": ("x", "y"),
        "wins": ("p", "q"),
        "ties": "r",
    },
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
        ("first,second,result\na,b,1\na,b,0\n", "line 2: .*--codes"),
        ("first,second,result\na,b,1\na,b,2\n", "line 2: .*--codes"),
        ("a,b,score_a,score_b,winner\nx,y,70,72,x\n", "line 2: .*--winner or --scores"),
        ("winner,loser,tie\na,b,perhaps\n", "line 2: .*--ignore"),
        ("a,b,wins_a,wins_b\nx,y,-1,2\n", "line 2: wins_a should be"),
        ("winner,loser\n" + "AA,Aa\n" * 3, "line 2, column 'loser'.*--case keep"),
        ("first,second,winner\na,b,a\na,b,c\n", "line 3: winner should be"),
        ("home,away,home goals,away goals\na,b,1,0\na,b,two,1\n", "line 3.*two"),
        ("home,away,home goals,away goals\na,b,1,0\na,b,,1\n", "line 3: one score"),
        ("first,second,winner\na,b,\n", "no row with a result"),
    ],
)
def test_bad_files_are_named(write, text, message):
    with pytest.raises(sims.InputError, match=message):
        rank([write(text)])


def test_namesakes_are_told_apart_by_their_ids(write, tmp_path):
    text = "winner_id,winner_name,loser_id,loser_name\n1,Jo,2,Bo\n2,Bo,3,Cy\n3,Cy,4,Jo\n"
    for ignore, items in (
        ([], ["Jo (1)", "Bo", "Cy", "Jo (4)"]),
        (["winner_id"], ["Bo", "Cy", "Jo"]),
    ):
        rank([write(text)], out=tmp_path / "order.csv", ignore=ignore)
        assert sorted(pd.read_csv(tmp_path / "order.csv")["item"]) == sorted(items)


def test_a_row_of_one_item_is_left_out_and_counted(write, capsys):
    rank([write("winner,loser\na,b\nb,b\nb,c\n")])
    printed = capsys.readouterr().out
    assert "2 comparisons" in printed
    assert "meets itself: 1 of 3 rows, the first at results.csv, line 3" in printed


def test_pairs_are_read_back_as_we_wrote_them_whatever_the_inputs_layout(write, tmp_path, capsys):
    (results := tmp_path / "r.csv").write_bytes("Итоги\nЯ;Ю\nЮ;Э\n".encode("cp1251"))
    options = {"encoding": "cp1251", "header": False, "header_line": 2, "winner": "1", "loser": "2"}
    rank([results], next_pairs=1, out=tmp_path / "next.csv", **options)
    asked = (tmp_path / "next.csv").read_bytes()
    (tmp_path / "next.csv").write_bytes(asked.rstrip() + b"draw\n")
    rank([results, tmp_path / "next.csv"], **options)
    assert "3 items, 3 comparisons, 1 drawn" in capsys.readouterr().out
