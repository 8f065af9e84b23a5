import csv
import html
import re

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import sims
from sims.report.numbers import number, with_interval
from tests.sims.results import HOSTILE, cell, hostile_result, result_of


def test_markdown_renders_every_label_as_typed():
    labels = [*HOSTILE, "*a* `b` [c](d) ~~e~~ &amp; \\"]
    text = sims.to_markdown(pd.DataFrame({"label": labels}))
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    assert [html.unescape(each) for each in re.findall("<td[^>]*>([^<]*)</td>", rendered)] == labels


def test_latex_escapes_every_special_character():
    table = pd.DataFrame({"β": ["[a]\n\\input{x} $_^#%&~<|>", "*"], "n": [-1.5, 20_000]})
    assert sims.to_latex(table).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"$\beta$ & n \\",
        r"\midrule",
        r"{[}a] \textbackslash{}input\{x\} \$\_\textasciicircum{}\#\%\&\textasciitilde{}"
        r"\textless{}\textbar{}\textgreater{} & $-$1.5 \\",
        r"{*} & 20,000 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_csv_keeps_every_digit_and_runs_no_formula(tmp_path):
    result = hostile_result()
    result.export(tmp_path / "ranking.csv")
    rows = list(csv.DictReader((tmp_path / "ranking.csv").read_text("utf-8").splitlines()))
    assert [float(row["mean"]) for row in rows] == list(result.ranking()["mean"])
    assert "'=1+1" in [row["policy"] for row in rows]


@pytest.mark.parametrize("table", ["ranking", "compare", "mean_ranks", "exponents", "summary"])
def test_each_table_is_written_as_markdown_and_latex(tmp_path, table):
    result = result_of(*(cell(p, [n, 2 * n], horizon=n) for p in ("_a", "b") for n in (10, 20)))
    for name, text in [("t.md", result.to_markdown(table)), ("t.tex", result.to_latex(table))]:
        result.export(tmp_path / name, table)
        assert (tmp_path / name).read_text("utf-8") == text
        assert r"\_a" in text


@pytest.mark.parametrize(("name", "table"), [("t.docx", "ranking"), ("t.csv", "save")])
def test_an_unknown_format_or_table_writes_nothing(tmp_path, name, table):
    with pytest.raises(sims.InputError, match=r"docx|'save'"):
        result_of(cell("a", [1])).export(tmp_path / name, table)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("value", "text"),
    [(1234567.8, "1,234,568"), (999.97, "1,000"), (0.012345, "0.01235"), (2.5e12, "2.5e12")],
)
def test_numbers_are_short(value, text):
    assert number(value) == text


def test_an_interval_keeps_the_digits_that_tell_its_ends_apart():
    assert with_interval(100.0123, 100.0101, 100.0149) == ("100.0123", "100.0101 to 100.0149")
    assert with_interval(5432.1, 5000.2, 6000.9) == ("5,432", "5,000 to 6,001")
    assert with_interval(2.0011e12, 2.001e12, 2.0013e12)[1] == "2.001e12 to 2.0013e12"
