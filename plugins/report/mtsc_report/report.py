"""`write_report`: which figures and tables a comparison gets, and the page that shows them."""

import logging
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from mtsc_host import Comparison, progress
from mtsc_host.compare import text
from mtsc_host.compare.ranking import Ranking
from mtsc_host.wording import count
from mtsc_report import export, tables
from mtsc_report.critical_difference import plot_critical_difference
from mtsc_report.folder import Folder, Picture
from mtsc_report.matrices import plot_confusion, plot_p_values
from mtsc_report.plots import plot_differences, plot_scatter, plot_time

#: So many of the best are plotted against one another. All are plotted against the baseline.
_LEADERS = 4


def write_report(comparison: Comparison, out: str | PathLike[str]) -> Path:
    """Write `report.html`, `figures/` and `tables/` in `out`, and return the page's path."""
    out = Path(out).expanduser()
    out.mkdir(parents=True, exist_ok=True)
    folder = Folder()
    pictures = _draw_all(comparison, folder)
    confusion = _confusion(comparison, folder)
    folder.add("tables", "resamples", csv=export.to_csv(tables.resample_rows(comparison)))
    if caveats := text.caveats(comparison):
        rows = ([title, sentence] for title, sentences in caveats.items() for sentence in sentences)
        folder.add("tables", "notes", csv=export.to_csv([["Kind", "Note"], *rows]))

    def saved(name: str, table: tables.Table) -> dict[str, Any]:
        files = {"csv": export.table_to_csv(table), "tex": export.to_latex(table)}
        return {"table": table, "stem": folder.add("tables", name, **files)}

    kinds = (tables.ranks, tables.means, tables.standard_errors, tables.pairs)
    metric_tables = {
        metric: {
            kind.__name__: saved(f"{kind.__name__}-{metric}", kind(comparison, ranking))
            for kind in kinds
        }
        for metric, ranking in comparison.rankings.items()
    }
    environment = Environment(
        loader=PackageLoader("mtsc_report", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        comparison=comparison,
        text=text,
        count=count,
        pictures=pictures,
        overview=saved("overview", tables.overview(comparison)),
        tables=metric_tables,
        confusion=confusion,
    )
    return folder.write(out, page)


def _draw_all(comparison: Comparison, folder: Folder) -> dict[str, list[Picture]]:
    """The pictures, by their place on the page."""
    pictures: dict[str, list[Picture]] = {}
    figures = list(_figures(comparison))
    with (
        progress.task("Drawing figures", len(figures)) as advance,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.filterwarnings("always", "Glyph .* missing")
        for place, name, description, draw in figures:
            pictures.setdefault(place, []).append(folder.add_figure(name, description, draw()))
            advance()
    messages = (str(warning.message) for warning in caught)
    no_glyph = "the font lacks some characters in the names, so the PDF figures show boxes for them"
    for message in dict.fromkeys(no_glyph if m.startswith("Glyph") else m for m in messages):
        logging.getLogger("mtsc").warning("%s", message)
    return pictures


def _figures(comparison: Comparison) -> Iterator[tuple[str, str, str, Callable[[], Axes]]]:
    """Each figure's place on the page, file name, description and drawing function."""
    main = comparison.main
    for metric, ranking in comparison.rankings.items():
        if ranking.pairs:
            draw = partial(plot_critical_difference, comparison, metric)
            title = f"Critical difference diagram of {ranking.title}"
            yield f"ranks {metric}", f"critical-difference-{metric}", title, draw
    if main.pairs:
        title = f"Differences from {main.baseline}"
        yield "differences", "differences", title, partial(plot_differences, comparison)
        yield "p-values", "p-values", "Matrix of p-values", partial(plot_p_values, comparison)
    leaders = [name for name in main.classifiers[:_LEADERS] if name != main.baseline]
    for a, b in [*combinations(leaders, 2), *((a, main.baseline) for a in main.against_baseline)]:
        draw = partial(plot_scatter, comparison, a, b)
        yield "scatter", f"scatter-{a}-vs-{b}", f"{a} against {b}", draw
    for cost in ("fit-time", "predict-time"):
        costs = comparison.rankings.get(cost)
        if costs and costs is not main and _overlap(main, costs):
            title = f"{main.title} against {costs.title}"
            yield "time", f"{main.metric}-vs-{cost}", title, partial(plot_time, comparison, cost)
    runs = [
        at for at, name in enumerate(main.classifiers) if not comparison.columns[name].published
    ]
    for problem, ranks in zip(main.problems, main.problem_ranks.T, strict=True) if runs else ():
        best = main.classifiers[min(runs, key=ranks.__getitem__)]
        draw = partial(plot_confusion, comparison, best, problem)
        yield "confusion", f"confusion-{problem}", f"{best} on {problem}", draw


def _overlap(first: Ranking, second: Ranking) -> bool:
    return bool(first.ranks.keys() & second.ranks and set(first.problems) & set(second.problems))


def _confusion(comparison: Comparison, folder: Folder) -> dict[str, Any] | None:
    """Every confusion matrix, saved as one table and returned for the page's script."""
    names = [name for name, column in comparison.columns.items() if not column.published]
    if not names:
        return None
    rows: list[list[Any]] = [["Classifier", "Problem", "True", "Predicted", "Cases"]]
    matrices = []
    for name in names:
        for problem in comparison.problems:
            classes, counts = comparison.confusion(name, problem)
            matrices.append({"classes": classes, "counts": counts.tolist()})
            for true, predicted in zip(*counts.nonzero(), strict=True):
                cases = int(counts[true, predicted])
                rows.append([name, problem, classes[true], classes[predicted], cases])
    stem = folder.add("tables", "confusion", csv=export.to_csv(rows))
    return {"classifiers": names, "matrices": matrices, "stem": stem}
