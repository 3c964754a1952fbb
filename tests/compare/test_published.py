import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from shutil import copytree
from threading import Thread

import pytest
from click.testing import CliRunner

from mtsc_host import InputError, MtscError, compare_results
from mtsc_host.cli.main import main
from mtsc_host.compare import published
from mtsc_host.compare.accuracy_table import read_accuracy_table

ELEVEN = "rocket,hive-cote,cif,resnet,stc,grsf,dtw-d,tsf,cboss,rise,dtw-i"
TOP = ["rocket", "hive-cote", "cif", "resnet"]


def findings(shared, *options):
    arguments = ["compare", "--published", str(shared / "published"), "-c", ELEVEN, "--json"]
    return json.loads(CliRunner().invoke(main, [*arguments, *options]).stdout)


def test_the_papers_ranks_and_figure_7(shared):
    found = findings(shared, "--correction", "none")
    ranks = [(name, round(rank, 2)) for name, rank in found["ranks"].items()]
    assert ranks[:4] == list(zip(TOP, [3.33, 3.94, 4.23, 5.33], strict=True))
    assert found["cliques"][0] == TOP
    assert (sum(pair["significant"] for pair in found["pairwise"]), len(found["pairwise"])) == (
        27,
        55,
    )


def test_with_holm_stc_joins_the_top_clique(shared):
    found = findings(shared)
    assert found["cliques"][0] == [*TOP, "stc"]
    assert sum(pair["significant"] for pair in found["pairwise"]) == 16
    rocket = found["against_baseline"]["rocket"]
    assert (rocket["second"], rocket["wins"], rocket["ties"], rocket["losses"]) == (
        "dtw-d",
        22,
        1,
        3,
    )
    assert round(100 * rocket["mean_difference"], 1) == 5.9
    assert rocket["resamples"] is None


def test_every_table_and_its_cautions(shared):
    comparison = compare_results(published=shared / "published")
    assert set(comparison.columns) == {listing.name for listing in published.listings()}
    assert set(comparison.cautions) == {"dtw-i", "mrseql", "muse", "rocket", "tapnet"}
    assert len(comparison.problems) == 20
    assert (
        "EigenWorms: missing from dtw-a, inceptiontime, muse, mrseql, tapnet."
        in comparison.left_out
    )


def test_other_programs_names_find_ours(shared):
    names = "HIVE-COTE,RSF,DTW_D,1NN-DTW-A,HC2"
    columns = compare_results(published=shared / "published", classifiers=names).columns
    assert list(columns) == ["hive-cote", "grsf", "dtw-d", "dtw-a", "hive-cote-2"]


def test_javas_runs_tie_with_their_published_column(shared):
    java = shared / "tsml-reference/results/DTW_D"
    comparison = compare_results(java, published=shared / "published", classifiers="dtw-d")
    assert comparison.main.pair("DTW_D", "dtw-d").resamples == (0, 27, 0)
    assert comparison.ranking("auroc").classifiers == ["DTW_D"]


def test_a_table_stays_distinct_from_a_run_of_its_name(write):
    write("dtw-i", Libras=[9, 9])
    Path("1NN-DTW-I_accuracy.csv").write_text("folds:,0,1,2\nLIBRAS,0.5,0.7,0.1\n")
    comparison = compare_results("out", published=".", classifiers="dtw-i")
    assert comparison.main.overall_means == pytest.approx({"dtw-i": 0.9, "dtw-i (published)": 0.6})
    assert list(map(comparison.label, comparison.columns)) == ["dtw-i", "dtw-i (published)†"]
    only = compare_results("out", published=".", classifiers="dtw-i (published)")
    assert only.columns["dtw-i"].source == "published"


@pytest.mark.parametrize(
    "text",
    [
        "folds:,0,1\nA,0.5,1\nB,,0.25",
        "\ufeffResamples:;0;1\r\nA;0,5;1\r\n;;\r\nB;;0,25\r\n",
        "Accuracy, 2021\n\n\t0\t1\nA\t50%\t100%\nB\tNaN\t2.5e-1\n",
        '"folds:", "1", "0",,\n"A", "1", "0.5",,\n"B", "0,25", "",,\n',
        "folds:,0.0,1.0\nA,0.5,1\nB,,0.25\nMean,0.5,0.625\n",
        ",folds:,0,1\n,A,0.5,1\n,B,,0.25\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    assert read_accuracy_table(path) == {("A", 0): 0.5, ("A", 1): 1, ("B", 1): 0.25}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no row names the resamples"),
        (b"A,1,1\nB,0.5,0.5\n", "no row names the resamples"),
        (b"folds:,0,1,Mean\nA,0,1,0.5\n", "line 1: .* found 0, 1, Mean"),
        (b"folds:,0,1\n", "no accuracies"),
        (b"folds:,0,1\nA,0.5,0.5\nB,0.", "line 3: B has 1 cells for 2"),
        (b"folds:,0,1\nA,0,5,0,5\n", "line 2: A has 4 cells for 2"),
        (b"folds:,0\nA,0.5\na,0.5\n", "line 3: a is also on line 2"),
        (b"folds:,0\nA,95\n", "line 2: 95 is not an accuracy"),
        (b"folds:,0\nA,high\n", "line 2: 'high' is not a number"),
        ("folds:,0\nA,1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_damaged_table_is_named(tmp_path, data, message):
    (tmp_path / "X_accuracy.csv").write_bytes(data)
    with pytest.raises(InputError, match=rf"X_accuracy\.csv.*{message}"):
        compare_results(published=tmp_path)


@pytest.fixture
def site(shared, tmp_path, monkeypatch):
    """The folder that a server on loopback offers in place of tsml-eval's."""
    folder = copytree(shared / "published", tmp_path / "site")
    folder.chmod(0o755)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        monkeypatch.setattr(published, "TSML_EVAL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MTSC_DATA_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MTSC_MIRROR", raising=False)
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def test_tables_are_downloaded_once(site):
    ranks = compare_results(published="tsml-eval").main.ranks
    assert ranks == compare_results(published=site).main.ranks
    site.rename(site.with_name("gone"))
    assert compare_results(published="tsml-eval").main.ranks == ranks


def test_a_failed_download_is_not_cached_and_resumes(site, tmp_path):
    table = site / "STC_accuracy.csv"
    table.rename(site / "aside")
    with pytest.raises(MtscError, match=r"STC_accuracy\.csv could not be downloaded.*404"):
        compare_results(published="tsml-eval")
    table.write_text("folds:,0\nLibras,1\n")
    with pytest.raises(MtscError, match="wrong checksum"):
        compare_results(published="tsml-eval")
    assert not list(tmp_path.glob("cache/*/STC*"))
    (site / "aside").replace(table)
    assert len(compare_results(published="tsml-eval").columns) == 20
