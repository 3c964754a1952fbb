import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from mtsc_host import MtscError, compare_results
from mtsc_host.cli import compare
from mtsc_host.cli.main import main
from mtsc_host.hooks import EvaluatorEntry, hookimpl
from mtsc_host.registry import Plugin, Registry
from mtsc_results import read_results, results_path


def mtsc(*arguments):
    return CliRunner().invoke(main, ["compare", *arguments], catch_exceptions=False)


def test_means_errors_ranks_and_the_baseline(write):
    write("a", P=[9, 7], Q=[8, 8], R=[2, 2])
    write("b", P=[5, 5], Q=[8, 8], R=[3, 3])
    write("c", P=[1, 1], Q=[1, 1], R=[1, 1])
    comparison = compare_results("out", baseline="B")
    ranking = comparison.main
    assert ranking.ranks == {"a": 1.5, "b": 1.5, "c": 3}
    assert ranking.standard_errors[0] == pytest.approx([0.1, 0, 0])
    assert ranking.best == {"P": ["a"], "Q": ["a", "b"], "R": ["b"]}
    a, c = ranking.against_baseline.values()
    assert (a.tally, a.resamples, c.tally, c.resamples) == (
        (1, 1, 1),
        (2, 2, 2),
        (0, 0, 3),
        (0, 0, 6),
    )
    assert (a.mean_difference, a.median_difference) == pytest.approx((0.2 / 3, 0))
    assert (c.wilcoxon_p, c.wilcoxon_p_adjusted, c.median_difference) == (0.25, 0.75, -0.4)
    # Less is better, so the same classifier loses, now by a positive difference.
    worst = comparison.ranking("nll").against_baseline["c"]
    assert (worst.tally, worst.mean_difference > 0) == ((0, 0, 3), True)
    assert "fewer than 7 problems" in comparison.notes[0]


def test_equal_means_tie_despite_rounding(write):
    assert np.mean([0.1, 0.2, 0.3]) != np.mean([0.3, 0.2, 0.1])
    write("a", P=[1, 2, 3])
    write("b", P=[3, 2, 1])
    ranking = compare_results("out").main
    assert ranking.ranks == {"a": 1.5, "b": 1.5}
    assert (ranking.pairs[0].tally, ranking.pairs[0].mean_difference) == ((0, 1, 0), 0)


def test_incomplete_results_are_cut_to_what_all_have(write):
    write("a", P=[9, 1, 1, 1], Q=[5, 5], R=5)
    write("b", P=[8], Q=[5, 5])
    comparison = compare_results("out")
    assert comparison.problems == {"P": [0], "Q": [0, 1]}
    assert comparison.main.best["P"] == ["a"]
    assert comparison.left_out == ["R; resamples 1-3 of P: missing from b."]


def test_a_classifier_that_shares_nothing_is_left_out_unless_named(write):
    write("a", P=9)
    write("b", P=8)
    write("c", Q=7)
    assert compare_results("out").left_out == [
        "c: no results for anything that all the others have."
    ]
    with pytest.raises(MtscError, match=r"(?s)in common.*c: resample 0 of Q"):
        compare_results("out", classifiers="a,b,c")


def test_damaged_and_misplaced_files_are_named(write):
    write("a", P=[9, 9, 9])
    write("b", P=[8, 8, 8])
    paths = [results_path("out", "b", "P", "test", k) for k in range(3)]
    paths[1].write_bytes(paths[1].read_bytes()[:-20])
    shutil.copy(paths[0], paths[2])
    comparison = compare_results("out")
    assert comparison.problems == {"P": [0]}
    assert str(paths[1]) in comparison.left_out[0]
    assert f"{paths[2]}, line 1: it holds the test split of resample 0" in comparison.left_out[1]
    paths[0].write_text("")
    with pytest.raises(MtscError, match=r"testResample0\.csv: it is empty"):
        compare_results("out", classifiers="a,b")


def test_schemes_are_paired_only_on_resample_0(write):
    write("a", P=9)
    write("b", P=[8, 8], fields={"scheme": "tsml-eval"})
    assert compare_results("out").main.pairs[0].resamples == (1, 0, 0)
    write("a", P=[9, 9])
    comparison = compare_results("out")
    assert comparison.main.pairs[0].resamples is None
    assert "(tsml: a; tsml-eval: b)" in comparison.notes[0]
    assert "unpaired" in mtsc("out").stdout


def test_other_data_or_parameters_under_one_name_are_noticed(write):
    write("a", P=[9, 9], Q=9, fields={"fingerprint": "x"})
    write("b", P=[8, 8], Q=8, fields={"fingerprint": "x"})
    write("b", Q=8, fields={"fingerprint": "y"})
    write("a", P=9, first=1, fields={"parameters": {"window": 3}})
    comparison = compare_results("out")
    assert comparison.left_out == ["Q: the data is not the same for a and b."]
    assert "a's parameters vary between resamples of P." in comparison.notes


def test_namesakes_join_as_shards_or_stay_apart(write):
    write("a", "one", P=9)
    write("a", "two", P=7, first=1)
    write("a", "new/one", P=[5, 5])
    assert compare_results(["one", "two", "one/a"]).main.overall_means == {"a": 0.8}
    assert compare_results(["two", "new/one"]).main.overall_means == {
        "a (two)": 0.7,
        "a (one)": 0.5,
    }
    assert len(compare_results(["one", "new/one"]).columns) == 2


def test_names_with_parameters_and_commas_can_be_chosen(write):
    for name in ("r(a=(1, 2),b=2)", "x,y", "z"):
        write(name, P=9)
    chosen = compare_results("out", classifiers=["Z, r(b=2, a=[1,2])", "x,y"])
    assert list(chosen.columns) == ["z", "r(a=(1, 2),b=2)", "x,y"]


def test_a_metric_is_compared_where_all_have_it(write):
    write("a", P=9, Q=9, fields={"fit_seconds": 2.0})
    write("b", P=8, fields={"fit_seconds": 1.0})
    write("b", Q=8)
    write("c", P=7, Q=7)
    comparison = compare_results("out")
    ranking = comparison.ranking("fit-time")
    assert (ranking.ranks, ranking.problems) == ({"b": 1, "a": 2}, ["P"])
    assert comparison.left_out == [
        "For fit-time: c, with no such scores.",
        "For fit-time: resample 0 of Q, where a score is undefined or not recorded.",
    ]


def test_a_plugins_evaluators_take_part_and_a_faulty_one_is_named(write):
    write("a", P=9)
    write("b", P=6)

    @hookimpl
    def mtsc_evaluators():
        return [
            EvaluatorEntry("error", "mtsc_host.metrics:accuracy", higher_is_better=False),
            EvaluatorEntry("raises", "builtins:len"),
            EvaluatorEntry("absent", "no_such_module:score"),
        ]

    registry = Registry()
    registry.register(SimpleNamespace(mtsc_evaluators=mtsc_evaluators), Plugin("extra", "1"))
    comparison = compare_results("out", metric="error", registry=registry)
    assert comparison.main.classifiers == ["b", "a"]
    assert "cannot load its evaluator 'absent'" in comparison.left_out[0]
    assert "raises failed, first on a, P, resample 0: TypeError" in comparison.left_out[1]


def test_three_programs_files_together(write, shared):
    java = shared / "tsml-reference/results/CIF"
    lines = (java / "Predictions/ERing/testFold0.csv").read_text().split("\n")
    original = read_results(java / "Predictions/ERing/testFold0.csv")
    fields = {name: getattr(original, name) for name in ("true", "predicted", "probabilities")}
    write("cif", ERing=0, fields=fields | {"classes": tuple("fedcba")})
    # The same predictions as tsml-eval writes them, with the classes in sorted order.
    encoder = dict(zip("abcdef", range(6), strict=True))
    lines[0] = f"ERing,Sorted,TEST,0,MILLISECONDS,Generated. Encoder dictionary: {encoder}"
    lines[3:] = [
        f"{5 - true},{5 - predicted},,{','.join(map(str, row[::-1]))}"
        for true, predicted, row in zip(*fields.values(), strict=True)
    ]
    (path := results_path("out", "Sorted", "ERing", "test", 0)).parent.mkdir(parents=True)
    path.write_text("\n".join(lines) + "\n")

    comparison = compare_results(["out", java])
    assert [c.source for c in comparison.columns.values()] == ["tsml-eval", "mtsc", "tsml"]
    for metric in ("accuracy", "auroc", "f1", "nll", "specificity"):
        assert set(comparison.ranking(metric).ranks.values()) == {2}
    (labels, ours), (java_labels, javas), (sorted_labels, theirs) = (
        comparison.confusion(name, "ERing") for name in ("cif", "CIF", "Sorted")
    )
    assert labels == java_labels == sorted_labels[::-1]
    assert ours.tolist() == javas.tolist() == theirs[::-1, ::-1].tolist()


def test_tsml_evals_own_files(shared):
    comparison = compare_results(shared / "tsml-reference/tsml-eval-results")
    assert comparison.problems == {"Chinatown": [0, 1, 2]}
    ranking = comparison.main
    assert ranking.scores[ranking.row("ROCKET"), 0, 1] == 0.9620991253644315


def test_the_summary_and_strict_json(write):
    write("a", P=[9, 7], Q=[6, 6])
    write("b", P=[5, 5], Q=[5, 5])
    lines = [" ".join(line.split()) for line in mtsc("out").stdout.splitlines()]
    assert lines[0] == "Accuracy: 2 classifiers on 2 problems, 2 resamples"
    assert "a mtsc 1.00 0.7000 2/0/0 +0.2000 +0.2000 0.5000" in lines
    assert "P a 0.8000 ± 0.1000 0.5000 ± 0.0000" in lines

    write("c", P=1)
    found = json.loads(mtsc("out", "--json").stdout, parse_constant=pytest.fail)
    assert (found["ranks"], found["cliques"]) == ({"a": 1, "b": 2, "c": 3}, [["a", "b", "c"]])
    assert found["pairwise"][0]["t_test_p"] is found["standard_errors"]["a"]["P"] is None
    assert found["other_metrics"]["f1"]["ranks"]["c"] == 3
    assert "1 classifier on 2 problems" in mtsc("out", "-c", "a").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to compare"),
        (["nowhere"], "nowhere is not a folder"),
        (["empty"], "empty holds no <classifier>/Predictions"),
        (["--published", "empty"], "holds no <classifier>_accuracy.csv"),
        (["out", "-c", "rocet"], "Did you mean rocket?"),
        (["out", "--baseline", "z"], "no results for 'z'"),
        (["out", "--metric", "aucroc"], "Did you mean auroc?"),
        (["out", "--metric", "fit-time"], "give no metric 'fit-time'"),
        (["out", "--alpha", "5"], "between 0 and 1"),
        (["out", "--out", "report"], "pip install ./plugins/report"),
    ],
)
def test_mistakes_get_a_message(write, monkeypatch, arguments, message):
    write("rocket", P=9)
    Path("empty").mkdir()
    monkeypatch.setattr(compare, "installed", Registry)
    result = mtsc(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
