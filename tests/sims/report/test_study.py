import html
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import sims
from sims.plots import gallery
from tests.sims.results import HOSTILE, cell, hostile_result, result_of

CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
# The report allows no script, so a page around it does the measuring, in a frame of phone width.
MEASURING_PAGE = """<iframe src="report.html" width="360" height="700" onload="
const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
all('details').forEach(each => each.open = true);
const root = page.documentElement;
const widths = all('svg').map(svg => svg.getBoundingClientRect().width);
document.title = [root.scrollWidth - root.clientWidth, all('script').length, widths.length,
    Math.round(Math.min(...widths)), all('td').filter(td => td.innerText == '=1+1').length];
"></iframe>"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    hostile_result().report(folder / "report.html", figures=folder / "figures")
    return folder


def test_hostile_text_stays_text_and_nothing_is_fetched(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    shown = {html.unescape(text) for text in re.findall(r"<td[^>]*>([^<]*)</td>", page)}
    assert shown >= set(HOSTILE)
    targets = re.findall(r'(?:href="|src="|url\()([^")]*)', page)
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert {each for each in targets if not each.startswith("data:")} <= {f"#{id}" for id in ids}


def test_the_report_fits_a_phone_in_chromium(folder, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs Chromium")
    (folder / "measure.html").write_text(MEASURING_PAGE)
    command = [browser, *CHROMIUM_FLAGS.split(), f"--user-data-dir={tmp_path}"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command.append((folder / "measure.html").as_uri())
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    measured = map(int, re.search("<title>(.*)</title>", dom)[1].split(","))
    overflow, scripts, figures, narrowest, formulas = measured
    assert (overflow, scripts, figures) == (0, 0, len(list(folder.glob("figures/*.svg"))))
    assert narrowest > 300
    assert formulas > 0


def test_each_figure_is_drawn_once_and_the_page_is_reproducible(tmp_path, monkeypatch):
    drawn, draw = [], gallery.draw
    monkeypatch.setattr(
        gallery, "draw", lambda cells, options: drawn.append(options) or draw(cells, options)
    )
    result = result_of(cell("a", [1, 2, 4]))
    first = result.report(tmp_path / "a.html", figures=tmp_path / "figures")
    assert len(drawn) == len(list(tmp_path.glob("figures/*"))) == 2
    assert first.read_bytes() == result.report(tmp_path / "b.html").read_bytes()


def test_thirty_policies_on_ten_problems_stay_under_5_mb(tmp_path):
    paths = np.random.default_rng(0).normal(0.1, 1, (30, 5, 1000)).cumsum(axis=2)
    cells = [
        cell(f"Policy(setting={i})", paths=paths[i], metric=metric)
        for i in range(30)
        for metric in ("regret", "loss", "arms")
    ]
    one = result_of(*cells)
    tables = {
        name: pd.concat([getattr(one, name).assign(problem=f"P{i}") for i in range(10)])
        for name in ("scores", "curves", "finals")
    }
    page = sims.Result(**tables).report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 5e6
    assert page.count("Mean regret, with") == 10
    assert "mean rank" in page


def test_the_headline_claims_no_more_than_the_runs_show(tmp_path):
    luck = np.arange(20.0)
    result = result_of(cell("a", luck), cell("b", luck[::-1] + 0.1), cell("c", luck + 99))
    page = result.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "a has the lowest regret, but is not distinguishable from b." in page
    assert "worse by 99" in page


def test_failures_and_fresh_measurements_are_reported(tmp_path):
    place = {"problem": "P", "horizon": 1000}
    failures = pd.DataFrame([place | {"policy": "b", "error": "chose arm -1"}])
    fresh = place | {"group": "G", "policy": "a", "mean": 12.5, "stderr": 0.25, "runs": 7}
    result = result_of(cell("a", [1.0]), failures=failures, remeasured=pd.DataFrame([fresh]))
    page = result.report(tmp_path / "some.html").read_text(encoding="utf-8")
    assert "on 7 fresh runs it scores 12.5 ± 0.25" in page
    assert "chose arm -1" in page
    nothing_ran = sims.Result(failures=failures)
    assert "chose arm -1" in nothing_ran.report(tmp_path / "none.html").read_text(encoding="utf-8")
    assert nothing_ran.ranking().empty


def test_a_series_keeps_its_colour_from_chart_to_chart(tmp_path):
    points = pd.DataFrame({"series": ["a", "a", "b", "b"], "x": [1, 2, 1, 2], "y": [1, 1, 2, 2]})
    charts = [sims.Chart("T", "stack", "x", "y", each) for each in (points, points[::-1])]
    sims.write_page(tmp_path / "page.html", "Title", {"": charts})
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    legend = re.findall(r'fill: (#\w+)"/></g><g><text[^>]*>([ab])<', page)
    assert len(legend) == 4
    assert len(set(legend)) == 2


def test_a_command_can_write_a_page_of_its_own(tmp_path):
    points = pd.DataFrame({"series": "_a", "x": pd.date_range("2020", periods=90), "y": 1.0})
    blocks = [
        "1 < 2",
        pd.DataFrame({"n": range(1500)}),
        sims.Chart("$T", "stack", "x", "y", points),
    ]
    sims.write_page(tmp_path / "page.html", "Title", {"Part": blocks})
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for text in ["<p>1 &lt; 2</p>", "first 1,000 rows", ">$T</text>", ">_a</text>", ">Feb</text>"]:
        assert text in page
