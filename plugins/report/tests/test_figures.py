from itertools import combinations

import matplotlib
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import mtsc_report as report
from mtsc_host import MtscError, compare_results

LONG = "multirocket-hydra(n_kernels=50000,max_dilations=32,normalise=False)"
PROBLEMS = {f"P{n}": ("up", "down") for n in range(11)} | {
    "ArticularyWordRecognition": tuple(f"word {n}" for n in range(25))
}


@pytest.fixture(scope="module", params=[2, 11, 25])
def comparison(request, make_comparison):
    names = [LONG, r"$\frac$", *(f"classifier-{n}" for n in range(request.param - 2))]
    return make_comparison(names, PROBLEMS, correction="none")


def label_boxes(figure):
    """Of every piece of text that a saved figure would show."""
    drawn, draw = [], matplotlib.text.Text.draw
    with pytest.MonkeyPatch.context() as patch:
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
        patch.setattr(matplotlib.text.Text, "draw", lambda t, r: drawn.append(t) or draw(t, r))
        figure.draw_without_rendering()
    return [
        (t.get_text(), t.get_window_extent()) for t in drawn if t.get_visible() and t.get_text()
    ]


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        (report.plot_critical_difference, ()),
        (report.plot_scatter, (LONG, r"$\frac$")),
        (report.plot_differences, ()),
        (report.plot_time, ()),
        (report.plot_p_values, ()),
        (report.plot_confusion, (LONG, "ArticularyWordRecognition")),
    ],
)
def test_labels_neither_overlap_nor_leave_the_figure(comparison, plot, arguments):
    ax = plot(comparison, *arguments)
    assert isinstance(ax, Axes)
    boxes, frame = label_boxes(ax.figure), ax.figure.bbox.padded(1)
    assert LONG in "".join(text for text, _ in boxes).replace("\n", "")
    assert [
        t for t, box in boxes if not (frame.contains(*box.p0) and frame.contains(*box.p1))
    ] == []
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.fully_overlaps(b)] == []


def covered_by_bars(ax, ranking):
    """The names whose lines pass under each bar, as a reader would find them."""
    places = {
        text.get_text().replace("†", ""): line[2, 0]
        for text, line in zip(ax.texts, ax.collections[0].get_segments(), strict=True)
    }
    place = {n: next(x for t, x in places.items() if n in t.split("\u2002")) for n in ranking.ranks}
    ends = [bar.get_xdata() for bar in ax.lines]
    return [
        [name for name, x in place.items() if low - 0.1 <= x <= high + 0.1] for low, high in ends
    ]


def test_bars_cover_exactly_the_cliques(comparison):
    ax = report.plot_critical_difference(comparison)
    assert covered_by_bars(ax, comparison.main) == comparison.main.cliques


def test_a_bar_covers_only_one_of_two_equal_ranks(shared):
    names = "rocket,hive-cote,cif,resnet,stc,grsf,dtw-d,tsf,cboss,rise,dtw-i"
    comparison = compare_results(published=shared / "published", classifiers=names)
    ranking, ax = comparison.main, report.plot_critical_difference(comparison)
    assert ranking.ranks["grsf"] == ranking.ranks["dtw-d"]
    assert ranking.pair("grsf", "dtw-i").significant
    assert covered_by_bars(ax, ranking)[-1] == ["dtw-d", "tsf", "cboss", "rise", "dtw-i"]
    assert "†" in ax.figure.get_supxlabel()


def test_figures_show_the_comparisons_numbers(make_comparison):
    comparison = make_comparison(["a", "b", "c"], PROBLEMS)
    ranking, settings = comparison.ranking("nll"), dict(matplotlib.rcParams)
    given = Figure().add_subplot()
    assert report.plot_scatter(comparison, "b", "a", "nll", ax=given) is given
    wins, _, losses = (line.get_xydata() for line in given.lines[:3])
    assert len(wins) == ranking.pair("b", "a").wins > len(losses)
    assert (wins[:, 1] < wins[:, 0]).all()

    cells = {t.get_position(): t.get_text() for t in report.plot_p_values(comparison, "nll").texts}
    assert cells[1, 0] == f"{ranking.pair('c', 'a').wilcoxon_p_adjusted:.3f}"
    cells = {
        t.get_position(): t.get_text() for t in report.plot_confusion(comparison, "a", "P0").texts
    }
    assert cells[1, 0] == str(comparison.confusion("a", "P0")[1][0, 1])
    points = {tuple(line.get_xydata()[0]) for line in report.plot_time(comparison).lines[::2]}
    seconds, accuracy = (comparison.ranking(m).overall_means for m in ("fit-time", "accuracy"))
    assert points == {(seconds[name], accuracy[name]) for name in "abc"}
    assert dict(matplotlib.rcParams) == settings


def test_one_classifier_has_no_pairs_to_draw(make_comparison):
    comparison = make_comparison(["a"], {"P": ("x", "y")})
    for plot in (report.plot_differences, report.plot_p_values):
        with pytest.raises(MtscError, match="needs two classifiers"):
            plot(comparison)
