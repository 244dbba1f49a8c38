import csv
import io
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from markdown_it import MarkdownIt
from matplotlib import font_manager

import storyeval
from storyeval.reports.plots import PlotPoint, collecting, interval_plot
from storyeval.reports.table import Cell, Column, Table
from storyeval.reports.table_formats import FORMATS

NAMES = ["=cmd() $x^$ \x1b[31m", "[a|b] <script>&amp; *c* _d_ `e`", r"\input{x} 100% #~--é 故事"]
SHOWN = [name.replace("\x1b", r"\x1b") for name in NAMES]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    stories = [
        {"id": f"{at}-{n}", "system": name, "prompt_id": f"p{n}", "text": "word " * (n + 10 * at)}
        for at, name in enumerate(NAMES, 1)
        for n in range(7)
    ]
    ratings = [
        {"story_id": story["id"], "score": 1 + at // 7 + at % 2, "rater": "r"}
        for at, story in enumerate(stories)
    ]
    options = {"score": {"metrics": ["words", "unique_words"]}}
    out = tmp_path_factory.mktemp("run")
    return storyeval.run(
        stories, out, human=ratings, skip=["check", "report"], options=options
    ).folder


def test_csv_has_every_figure_and_no_formula(run, cli):
    outcome = cli("report", run, "--table", "csv")
    rows = list(csv.DictReader(io.StringIO(outcome.out)))
    assert [row["system"] for row in rows] == [SHOWN[2], SHOWN[1], f"'{SHOWN[0]}"]
    stored = json.loads((run / "score.json").read_text(encoding="utf-8"))["systems"][0]
    figures = [float(rows[2][key]) for key in ("n", "words", "words_low", "words_high", "words_n")]
    assert figures == [7, 13, *(stored["intervals"]["words"][end] for end in ("low", "high")), 7]
    assert not (run / "report.html").exists()


def test_markdown_renders_names_as_they_are(run, cli):
    text = cli("report", run, "--table", "markdown", "--columns", "words").out
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    document = ElementTree.fromstring(f"<div>{page}</div>")
    rows = [[cell.text for cell in row] for row in document.iter("tr")]
    assert [row[:2] for row in rows] == [["System", "n"], *([name, "7"] for name in SHOWN[::-1])]
    assert rows[3][2].startswith("13.0 [")
    assert "adjusted for" in document.findall("p")[-1].text


def test_latex_is_one_row_a_system_and_escapes_names(run, cli):
    lines = cli("report", run, "--table", "latex").out.splitlines()
    body = lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")]
    assert len(body) == 3
    assert body[2].startswith(r"=cmd() \$x\textasciicircum{}\$ \textbackslash{}x1b{[}31m & 7 & ")
    assert r"13.0 {\scriptsize [" in body[2]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_latex_compiles_whatever_the_names(tmp_path):
    every = "".join(map(chr, range(0x250)))
    names = [*NAMES, *(every[at : at + 37] for at in range(0, len(every), 37))]
    column = Column(NAMES[2], dict.fromkeys(names, Cell(-1.0, -2.0, 0.5, 3)), "lower")
    table = FORMATS["latex"].write(Table("system", dict.fromkeys(names, 5), [column], every), every)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\usepackage[T1]{fontenc}"
    document = "\n".join([start, r"\begin{document}", table, r"\end{document}"])
    (tmp_path / "t.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "t.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-600:]


def test_export_writes_plots_and_tables_and_replaces_only_its_own(run, cli, tmp_path):
    target, page = tmp_path / "figures", ("--out", tmp_path / "r.html")
    for _ in range(2):
        outcome = cli("report", run, *page, "--export", target)
        assert outcome.status == 0
    assert "\x1b" not in outcome.out + outcome.err
    assert (target / "words-by-system.pdf").read_bytes().startswith(b"%PDF")
    plot = ElementTree.parse(target / "words-by-system.svg").getroot()
    assert NAMES[0].replace("\x1b", " ") in plot.itertext()
    assert {"systems.tex", "ranking-people.md", "metrics.csv", "agreement.tex"} < {
        path.name for path in target.iterdir()
    }
    (tmp_path / "systems.tex").write_text("mine")
    assert "would be overwritten" in cli("report", run, *page, "--export", tmp_path).err
    assert (tmp_path / "systems.tex").read_text() == "mine"
    assert not list(tmp_path.glob("*.pdf"))


def test_a_pdf_borrows_an_installed_font_or_says_what_it_lacks(monkeypatch, caplog):
    # matplotlib ships this font. It has the first letter, which its usual one lacks.
    stix = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(stix)])
    with collecting() as files:
        interval_plot([PlotPoint("の", 1), PlotPoint("雨", 2)], "Rain")
    assert b"STIXGeneral" in files["rain.pdf"]
    assert b"/Type3" not in files["rain.pdf"]
    assert "No installed font has 雨," in caplog.text


def test_long_names_that_differ_only_in_the_middle_stay_apart():
    names = [f"a-long-family-name-step-{step}-instruct-quantised" for step in (1000, 2000)]
    plot = interval_plot([PlotPoint(name, 1) for name in names], "Checkpoints")
    assert all(name in plot for name in names)


def test_the_main_criterion_may_be_named_in_full(run, cli):
    named = (
        cli("report", run, "--table", "csv", "--columns", c) for c in ("people", "people:overall")
    )
    assert [outcome.out.split(",")[2] for outcome in named] == ["people", "people"]


def test_bad_requests_are_refused(run, cli):
    for arguments, message in [
        (("--table", "csv", "--columns", "wrds"), "Use one of: people, words"),
        (("--table", "csv", "--out", run / "scores.csv"), "would be overwritten"),
        (("--columns", "words"), "--table"),
    ]:
        outcome = cli("report", run, *arguments)
        assert (outcome.status, message in outcome.err) == (2, True)
