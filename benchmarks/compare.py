"""Time to read and score a bake off's results files, beside tsml-eval on the same files.

The files have the test sizes and class counts of the 26 problems, for 16 classifiers and 30
resamples, and come in the style of each program. tsml-eval takes minutes over all of them, so it is
timed on one classifier's 780 files, and that time is multiplied by 16.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

N_CLASSIFIERS, N_RESAMPLES = 16, 30


def write_file(path: Path, style: str, resample: int, true: Any, probabilities: Any) -> None:
    from mtsc_results import Results, write_results

    problem, predicted = path.parent.name, probabilities.argmax(axis=1)
    if style == "mtsc":
        results = Results(
            classifier="c",
            dataset=problem,
            split="test",
            resample=resample,
            true=true,
            predicted=predicted,
            probabilities=probabilities,
            classes=tuple(map(str, range(probabilities.shape[1]))),
            scheme="tsml",
            fit_seconds=2.0,
            predict_seconds=1.0,
            peak_memory_bytes=10**7,
        )
        write_results(results, path)
        return
    java = style == "Java"
    split, ending = ("test", ",,52443719,,") if java else ("TEST", "")
    cells = probabilities.round(6) if java else probabilities
    lines = [
        f"{problem},c,{split},{resample},MILLISECONDS,PREDICTIONS,Generated",
        "No parameter info",
        f"{np.mean(true == predicted)},2000,1000,-1,10000000,{probabilities.shape[1]},,-1,-1",
    ]
    for actual, guess, row in zip(true, predicted, cells.tolist(), strict=True):
        lines.append(f"{actual},{guess},,{','.join(map(repr, row))}{ending}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n" * (not java))


def write_tree(root: Path, style: str) -> None:
    """Every probability has all its digits. The classifiers are hard links to the first's files."""
    from mtsc_host.data.archive import listings
    from mtsc_results import results_path

    rng = np.random.default_rng(0)
    for problem in (listing for listing in listings().values() if listing.in_bake_off):
        true = np.arange(problem.test_size) % problem.classes
        for resample in range(N_RESAMPLES):
            weights = np.exp(rng.normal(size=(len(true), problem.classes)))
            weights[np.arange(len(true)), true] *= 8
            first, *others = (
                results_path(root, f"c{number}", problem.name, "test", resample)
                for number in range(N_CLASSIFIERS)
            )
            write_file(first, style, resample, true, weights / weights.sum(axis=1, keepdims=True))
            for path in others:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.hardlink_to(first)


def mtsc(root: Path) -> tuple[float, list[float]]:
    """All of `compare_results`: finding, reading, checking and scoring the files, and ranking."""
    from mtsc_host import compare_results

    start = time.process_time()
    comparison = compare_results(root)
    seconds = time.process_time() - start
    metrics = ("accuracy", "balanced-accuracy", "auroc", "nll")
    return seconds, [comparison.ranking(m).means[0].mean() for m in metrics]


def tsml_eval(root: Path) -> tuple[float, list[float]]:
    """Reading and scoring one classifier's files alone, with the value checks off."""
    load = import_module("tsml_eval.evaluation.storage").load_classifier_results
    paths = list(root.glob("c0/Predictions/*/*.csv"))
    load(str(paths[0]), verify_values=False)
    scores = []
    start = time.process_time()
    for path in paths:
        r = load(str(path), verify_values=False)
        scores.append([r.accuracy, r.balanced_accuracy, r.auroc_score, r.log_loss])
    seconds = (time.process_time() - start) * N_CLASSIFIERS
    return seconds, np.mean(scores, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable, help="one with tsml-eval")
    parser.add_argument("--folder", type=Path, help="keep the files here, and reuse them")
    args = parser.parse_args()
    print("| Files | mtsc, s | tsml-eval, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for style in ("mtsc", "Java", "tsml-eval"):
            root = Path(args.folder or scratch, style)
            if not root.exists():
                write_tree(root, style)
            (ours, scores), (theirs, peer_scores) = (
                json.loads(
                    subprocess.check_output(
                        [python, __file__, "--child", name, root],
                        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                    )
                )
                for name, python in (("mtsc", sys.executable), ("tsml_eval", args.peer_python))
            )
            if not np.allclose(scores, peer_scores, rtol=1e-9):
                sys.exit(f"the scores differ on {style}'s files: {scores} and {peer_scores}")
            print(f"| {style} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f}x |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(globals()[sys.argv[2]](Path(sys.argv[3]))))
    else:
        main()
