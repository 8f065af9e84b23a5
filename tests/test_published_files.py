"""Files in the shapes that the field publishes, against values worked out apart from us."""

import re
import shutil

import pytest

from sims.command import main

LEAGUE = "Ash 0.735", "Cedar -0.298", "Birch -0.438", "4 comparisons, 1 drawn"
TIED = "Birch 0.288", "Cedar -0.032", "Ash -0.256", "4 comparisons, 2 drawn"
CASES = {
    "rank series_wins.csv": ("Birch 0.479", "Ash -0.192", "Cedar -0.287", "56 comparisons"),
    "rank taste_votes.csv": ("sans 0.537", "serif 0.043", "mono -0.580", "300 comparisons"),
    "rank tie_column.csv": TIED,
    "rank winner_or_tie.csv --winner Winner/tie --loser Loser/tie": TIED,
    "rank unknown_players.csv": ("Ann Reed 0.591", "3 comparisons", "1 of 4 rows"),
    "rank namesakes.csv": ("Jo Park (11) 0.675", "Jo Park (14) -0.675", "4 items"),
    "rank league_codes.csv": LEAGUE,
    "rank extra_commas.csv --winner FTR": LEAGUE,
    "rank one_score_cell.csv": LEAGUE,
    "rank visitor_result.csv": LEAGUE,
    "rank signed_result.csv": LEAGUE,
    "rank colour_verdicts.csv --items white_id black_id --winner winner": LEAGUE,
    "rank both_bad.csv": LEAGUE,
    "rank two.xlsx": ("Error", "'2023', '2024' with --sheet"),
    "rank cover.xlsx": ("Error", "'About', 'Data' with --sheet"),
    "rank ru.csv": ("cp1252", "'Ñïàðòàê'", "--encoding"),
    "rank ru.csv --encoding cp1251": ("Спартак 0.788",),
    "rank jad.csv": ("cp1252", "--encoding"),
    "rank jad.csv --encoding cp932": ("4 items",),
    "rank r.jsonl": ("20 comparisons",),
    "rank season-2324.csv": ("Man City 1.380", "82 drawn"),
    "rank footballcsv_eng1.csv": ("20 items, 380 comparisons",),
    "blend one_row_per_model.csv --target observation": ("Experts (3)", "rule 12 6.5432"),
    "blend with_intervals.csv --target y": ("Experts (2)", "3.81885"),
    "blend weeks_newest_first.csv --target y": ("3.74169",),
    "blend two_sheets.xlsx --target jobs --sheet jobs": ("2.70603",),
    "blend failed_formula.xlsx --target y": ("Error", "row 5, column 'b': '#DIV/0!'"),
    "blend pl_b.csv --target y --encoding cp1250 --by sklep": ("2 rows",),
    "blend cv_df.csv --target y --by unique_id": ("Experts (6)",),
    "blend hub_wide.csv --target observation --by location": ("790.201",),
    "blend hub_long_median.csv --target observation --by location": ("790.201",),
    "blend flu_rolling_backtest.csv --target y --date cutoff --delay 3": ("3,143.8",),
    "suggest ticket_codes.csv --label outcome -n 3": ("ticket (a code)", "Chose 3"),
    "suggest word_among_numbers.csv --label segment -n 3": ("cylinders (categories)", "Chose 3"),
    "suggest repeated_heading.csv --label group -n 3": ("Response (2)", "Chose 3"),
    "suggest stray_bytes.csv --label mood --text text -n 2": ("line 7", "0x9D", "Chose 2"),
    "run click_log.toml --no-compile": ("grouped into 3 arms",),
}


@pytest.mark.parametrize("line", CASES)
def test_the_right_value(line, shared, tmp_path, monkeypatch, capsys):
    command, name, *options = line.split()
    for file in (shared / "faults").glob(f"*/{name.partition('.')[0]}.*"):
        shutil.copyfile(file, tmp_path / file.name)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main([command, name, *options, *["--compare", "none"] * (command == "blend")])
    printed = re.sub(r"\s+", " ", "".join(capsys.readouterr()))
    assert [part for part in CASES[line] if part not in printed] == []
    assert ("Error" in printed) == ("Error" in CASES[line] or line == "rank jad.csv")
