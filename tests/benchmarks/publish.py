"""Run the benchmarks, and rewrite docs/timings.md and the chart of docs/performance.md.

    python -m tests.benchmarks.publish [NAME...]

A name, such as ``bandits``, reruns only that file, and the others' figures stay as they are.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from llvmlite.binding import get_host_cpu_features
from matplotlib.figure import Figure

import bandits
import sims

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
KEPT = ROOT / ".benchmarks"
PAGE = ROOT / "docs" / "timings.md"
HAS_AVX512 = get_host_cpu_features().get("avx512f")
FAMILIES = {
    "bandits": "Bandits",
    "policies": "Policies against their own plain loops",
    "contextual": "Contextual bandits and logs",
    "experts": "Experts",
    "experts_avx2": "Experts, without AVX-512",
    "active": "Active learning",
    "embeddings": "Embeddings",
    "ranking": "Ranking",
    "minwise": "Hashing",
    "first_answers": "First answers",
    "engine": "Engine",
    "tables": "Files",
    "report": "Reports",
}


def measure(name):
    """Each file has its own process, so that none warms another's cache."""
    KEPT.mkdir(exist_ok=True)
    file, narrow = HERE / f"test_{name.removesuffix('_avx2')}.py", {}
    if name.endswith("_avx2"):
        if not HAS_AVX512:
            return
        narrow = {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "pytest", file, "-q", f"--benchmark-json={KEPT / name}.json"]
    subprocess.run(command, cwd=ROOT, check=False, env=os.environ | narrow)


def recorded(name):
    return [
        each["extra_info"] for each in json.loads((KEPT / f"{name}.json").read_text())["benchmarks"]
    ]


def machine(name):
    about = json.loads((KEPT / f"{name}.json").read_text())["machine_info"]
    cpu = about["cpu"]
    vectors = {"avx512f": " with AVX-512", "avx2": " with AVX2"}
    widest = next((words for flag, words in vectors.items() if flag in cpu.get("flags", ())), "")
    widest = ", held to AVX2" if name.endswith("_avx2") else widest
    python = about["python_version"]
    return f"On {cpu['count']} cores of an {cpu['brand_raw']}{widest}, and Python {python}."


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.3g}'):g}"


def duration(seconds):
    if seconds is None:
        return ""
    return f"{figure(seconds)} s" if seconds >= 0.995 else f"{float(f'{seconds * 1e3:.2g}'):g} ms"


def race_row(race):
    row = {"case": race["case"], "time": duration(race.get("ours")), "against": "", "result": ""}
    if "theirs" in race:
        speed_up, target = race["theirs"] / race["ours"], race["target"]
        row |= {"against": race["baseline"], "result": f"{figure(speed_up)}×"}
        wanted, is_met = target and f"{figure(target)}×", not target or speed_up >= target
    elif "amount" in race:
        row["result"] = f"{figure(race['amount'])} {race['unit']}"
        wanted, is_met = f"{figure(race['limit'])} {race['unit']}", race["amount"] <= race["limit"]
    else:
        wanted, is_met = duration(race["limit"]), race["ours"] <= race["limit"]
    return row | {"target": f"{wanted or ''}{'' if is_met else ', missed'}"}


def survey_row(case):
    return {
        "export": case["export"],
        "first call": duration(case["first"]),
        "small": duration(case["small"]),
        "study": duration(case.get("study")),
        "command": duration(case.get("command")),
        "large case": case["size"],
        "large": duration(case["large"]),
        "growth": f"{case['large'] / case['usual']:.1f}",
        "MB": f"{case['memory']:.0f}",
        "against": case["baseline"] or "",
        "speed-up": f"{figure(case['theirs'] / case['large'])}×" if "theirs" in case else "",
    }


def command_row(case):
    row = {"regretlab": case["command"]}
    row |= {cache: " / ".join(map(duration, case[cache])) for cache in ("cold", "warm")}
    return row | {"peak MB": f"{case['memory']:.0f}"}


def table(name, rows):
    return f"{machine(name)}\n\n{sims.to_markdown(pd.DataFrame(rows)).strip()}"


def draw(races):
    """The races against a plain loop that must be won by 2x or more."""
    races = [r for r in races if re.search("plain|bare", r.get("baseline", ""))]
    races = [race for race in races if (race["target"] or 0) >= 2]
    chart = Figure(figsize=(9, 0.8 + 0.22 * len(races)), layout="constrained")
    ax, places = chart.subplots(), range(len(races))
    ax.barh(places, [race["theirs"] / race["ours"] for race in races], color="#0072B2", height=0.7)
    ax.scatter([race["target"] for race in races], places, marker="|", c="#E69F00", label="target")
    ax.set_yticks(places, [race["case"] for race in races], fontsize=8)
    ax.set(xscale="log", xlim=(1, None), ylim=(len(races) - 0.5, -0.5))
    ax.set_xlabel("times faster than the plain loop (log scale)")
    ax.xaxis.set_major_formatter("{x:,g}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
    chart.savefig(PAGE.with_name("performance.png"), dpi=110)


def draw_the_readmes_figure():
    policies = {
        "UCB-V (tuned, 0.1 ln t)": bandits.FirstArms(bandits.UCBV(0.1)),
        "subsampled greedy": bandits.SubsampledGreedy(),
        "m-run": bandits.MRun(),
        "two-target": bandits.TwoTarget(),
        "CBT": bandits.CBT(),
    }
    problem = {"infinitely many arms with uniform means": bandits.InfiniteArms(beta=1)}
    result = sims.run(problem, policies, 10**5, runs=1000, seed=1)
    result.plot().savefig(PAGE.with_name("regret.png"), dpi=130)


def publish():
    page, known = PAGE.read_text("utf-8"), {file.stem for file in KEPT.glob("*.json")}
    races = {name: [r for r in recorded(name) if "case" in r] for name in FAMILIES if name in known}
    sections = dict(re.findall(r"(?m)^### (.*)\n\n(.*\n\n(?:\|.*\n)+)", page))
    sections |= {FAMILIES[name]: table(name, map(race_row, races[name])) for name in races}
    if "experts" in known and not HAS_AVX512:  # it would repeat that table
        sections.pop(FAMILIES["experts_avx2"], None)
    parts = {
        "targets": "\n\n".join(
            f"### {t}\n\n{sections[t].strip()}" for t in FAMILIES.values() if t in sections
        ),
    }
    if "commands" in known:
        parts["commands"] = table("commands", map(command_row, recorded("commands")))
    if "survey" in known:
        cases = sorted(recorded("survey"), key=lambda case: case.get("theirs", 1e9) / case["large"])
        parts["survey"] = table("survey", map(survey_row, cases))
    for name, text in parts.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, after = re.split(f"{opening}.*{closing}", page, flags=re.S)
        page = f"{before}{opening}\n{text}\n{closing}{after}"
    PAGE.write_text(page, "utf-8")
    if {"bandits", "contextual", "experts", "active"} <= known:
        draw([race for name in races if name != "experts_avx2" for race in races[name]])


if __name__ == "__main__":
    for name in sys.argv[1:] or [*FAMILIES, "commands", "survey"]:
        measure(name)
    publish()
    draw_the_readmes_figure()
