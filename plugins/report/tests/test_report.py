import csv
import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from mtsc_host import compare_results
from mtsc_host.cli.main import main
from mtsc_report import export, write_report
from mtsc_report.tables import Cell, Table

SCRIPT = "</script><script>injected=1</script>"
NAMES = [SCRIPT, "a_b%", "=1+1"]
PROBLEMS = {"b": (SCRIPT, "=2"), "a\x01": ("x", "y", "z"), "A": ("x", "y")}


def mtsc(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def read_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def comparison(make_comparison):
    return make_comparison(NAMES, PROBLEMS)


@pytest.fixture(scope="module")
def out(comparison, tmp_path_factory):
    return write_report(comparison, tmp_path_factory.mktemp("report")).parent


def test_the_page_in_a_browser(comparison, out, tmp_path, require):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    require(browser, "Chromium")
    probe = Path(__file__).with_name("probe.js").read_text()
    # Alone in a folder, the page shows whether it is self-contained.
    page = tmp_path / "alone.html"
    html = (out / "report.html").read_text("utf-8")
    page.write_text(html.replace("</head>", f"<script>{probe}</script></head>"), "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=500,800"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.check_output([browser, *options, "--dump-dom", page.as_uri()], timeout=300)
    seen = json.loads(unquote(re.search(r"%7B[^<]*", dom.decode())[0]))

    assert (seen["errors"], seen["injected"], seen["overflows"]) == ([], False, False)
    assert seen["sections"] == [
        *("Accuracy", "Problems", "Pairs", "Time", "Other metrics", "Confusion matrices")
    ]
    assert seen["drawn"] == [True] * len(list(out.glob("figures/*.svg")))
    header, *rows = seen["ascending"]
    assert header == ["Problem", *comparison.main.classifiers]
    assert [float(row[1]) for row in rows] == pytest.approx(sorted(comparison.main.means[0]))
    assert [row[1] for row in seen["descending"][1:]] == [row[1] for row in rows[::-1]]
    assert seen["byName"][-1][0] == "b"
    classes, counts = comparison.confusion(*seen["chosen"])
    assert seen["matrix"][0] == ["", *classes]
    assert [[int(cell or 0) for cell in row[1:]] for row in seen["matrix"][1:]] == counts.tolist()


def test_the_page_links_to_files_that_are_whole(comparison, out):
    links = set(re.findall(r'href="([^"]+)"', (out / "report.html").read_text("utf-8")))
    assert all((out / link).is_file() for link in links)
    assert {f"figures/critical-difference-{m}.pdf" for m in comparison.rankings} <= links
    for path in out.glob("figures/*.svg"):
        tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse(path).iter()}
        assert "text" in tags
        assert "script" not in tags
        pdf = path.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/Type3" not in pdf


def test_csv_holds_whole_numbers_and_no_formula(comparison, out):
    header, *rows = read_csv(out / "tables/means-nll.csv")
    assert set(header) == {"Problem", SCRIPT, "a_b%", "'=1+1"}
    assert [float(row[1]) for row in rows] == comparison.ranking("nll").means[0].tolist()
    cells = [cell for path in out.glob("tables/*.csv") for row in read_csv(path) for cell in row]
    assert "'=2" in cells
    assert not [cell for cell in cells if cell.startswith("=")]
    assert sum(int(row[-1]) for row in read_csv(out / "tables/confusion.csv")[1:]) == 3 * 3 * 40
    assert len(read_csv(out / "tables/resamples.csv")) == 1 + 3 * 3
    assert (
        export.to_csv([["a;=1", "\t@x", " +1", -1.5]]) == '\ufeff"a;\'=1","\\t@x","\' +1",-1.5\r\n'
    )


def test_latex_keeps_names_as_text():
    rows = [[Cell(r"[a_b%] --\x{$}"), Cell("2.5e-07", 2.5e-7, strong=True)]]
    assert export.to_latex(Table(["<&>", "p†"], rows)).splitlines()[:5] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"\textless{}\&\textgreater{} & p\textdagger{} \\",
        r"\midrule",
        r"{[}a\_b\%] -{}-\textbackslash{}x\{\$\} & $\mathbf{2.5{\times}10^{-7}}$ \\",
    ]


def test_a_new_report_replaces_the_last_and_nothing_else(tmp_path):
    for name, accuracy in (("a", 0.5), ("b", 0.6), ("TapNet", 0.7)):
        (tmp_path / f"{name}_accuracy.csv").write_text(f"folds:,0\nP,{accuracy}\n")
    out = tmp_path / "out"
    result = mtsc("compare", "--published", tmp_path, "--out", out, "--json")
    assert json.loads(result.stdout)["ranks"] == {"tapnet": 1, "b": 2, "a": 3}
    assert "tapnet†: It probably ran" in (out / "report.html").read_text("utf-8")
    assert read_csv(out / "tables/notes.csv")[1][1].startswith("tapnet†: It probably ran")
    assert (out / "figures/scatter-tapnet-vs-a.svg").exists()
    (out / "figures/mine.svg").touch()
    mtsc("report", "--published", tmp_path, "-c", "a", "--out", out)
    assert [path.name for path in out.glob("figures/*")] == ["mine.svg"]
    assert "1 classifier on 1 problem" in (out / "report.html").read_text("utf-8")


def test_characters_that_the_font_lacks_get_one_warning(tmp_path, caplog):
    for name in ("分类", "b"):
        (tmp_path / f"{name}_accuracy.csv").write_text("folds:,0\nP,0.5\n")
    write_report(compare_results(published=tmp_path), tmp_path)
    assert ["font lacks" in message for message in caplog.messages] == [True]
    assert "分类" in (tmp_path / "figures/p-values.svg").read_text("utf-8")


def test_the_demo_ends_with_the_report(tmp_path):
    pytest.importorskip("mtsc_dtw")
    result = mtsc("demo", "-c", "euclidean", "--resamples", 1, "--jobs", 1, "--results", tmp_path)
    page = tmp_path / "report/report.html"
    assert result.stderr.splitlines()[-1] == f"The report is {page}"
    assert "1 classifier on 5 problems" in page.read_text("utf-8")
