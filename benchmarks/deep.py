"""The networks' seconds per epoch beside aeon's Keras models, or their memory at large shapes.

The peer's environment needs aeon and TensorFlow. TapNet, which aeon lacks, and everything on a GPU,
are compared with the same network in plain PyTorch (`plain_networks.py`).
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import harness
import numpy as np

#: The first epoch compiles or traces, so the time is that of the fastest later one. A GPU
#: captures its graphs in the first few.
EPOCHS = {"cpu": 3, "cuda": 10}
N_NETWORKS = 5
#: Cases, channels, length and classes of the problems that exhausted the bake off's 12 GB.
SHAPES = {
    "EigenWorms": (259, 6, 17_984, 5),
    "MotorImagery": (278, 64, 3_000, 2),
    "PhonemeSpectra": (3_315, 11, 217, 39),
}


def ours(name: str, X: Any, y: Any, threads: int, device: str) -> float:
    import torch

    from mtsc_deep.training import Training
    from mtsc_host import make_classifier

    ends, end_epoch = [], Training._end_epoch
    model = make_classifier(name, random_state=0, n_jobs=threads)
    # On one thread the members only take turns, so one of them gives the pace.
    alone = name == "inceptiontime" and threads == 1 and device == "cpu"
    model.set_params(n_epochs=EPOCHS[device], device=device, **({"n_networks": 1} if alone else {}))

    def note_time(training: Training) -> None:
        end_epoch(training)
        if device != "cpu":
            torch.cuda.synchronize()
        ends.append(time.perf_counter())

    with patch.object(Training, "_end_epoch", note_time):
        model.fit(X, y)
    return float(np.diff(ends).min()) * (N_NETWORKS if alone else 1)


def eager(name: str, X: Any, y: Any, threads: int, device: str) -> float:
    import plain_networks

    from mtsc_host import make_classifier

    model: Any = make_classifier(name)
    recipe = model._recipe(len(X))
    ends = plain_networks.epoch_ends(name, X, y, recipe.batch_size, EPOCHS[device], device)
    return float(np.diff(ends).min() * recipe.n_members)


def aeon(name: str, X: Any, y: Any, threads: int, device: str) -> float:
    """Only the epoch itself: not building, tracing, or saving each best model."""
    import tensorflow as tf
    from aeon.classification.deep_learning import IndividualInceptionClassifier, ResNetClassifier

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    if name == "resnet":
        model, batch_size, copies = ResNetClassifier(), max(1, min(len(X) // 10, 16)), 1
    else:
        model, batch_size, copies = IndividualInceptionClassifier(), 64, N_NETWORKS
    classes, codes = np.unique(y, return_inverse=True)
    network, marks = model.build_model(X.shape[:0:-1], len(classes)), []

    def mark(*_: Any) -> None:
        marks.append(time.perf_counter())

    clock = tf.keras.callbacks.LambdaCallback(on_epoch_begin=mark, on_epoch_end=mark)
    targets = np.eye(len(classes))[codes]
    network.fit(X.swapaxes(1, 2), targets, batch_size, EPOCHS[device], verbose=0, callbacks=[clock])
    return float(np.diff(marks)[2::2].min()) * copies


def step_memory(name: str, problem: str, n_cases: int | None) -> str:
    """One training step and the pass for the statistics, on noise of the problem's shape."""
    from mtsc_host import make_classifier

    *shape, n_classes = SHAPES[problem]
    shape[0] = n_cases or shape[0]
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % n_classes
    model = make_classifier(name, random_state=0).set_params(time_limit=0, device="cpu")
    if name == "inceptiontime":  # At these sizes the networks take turns.
        model.set_params(n_networks=1)
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    return f"{name}, {problem}: {harness.peak_megabytes() / 1024:.1f} GB, {seconds:.0f} CPU seconds"


def epoch_seconds(side: str, python: str, name: str, folder: str, args: Any) -> list[float]:
    """For each problem in `folder`, from a fresh process."""
    pools = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(args.threads))
    command = [python, __file__, "--child", side, name, folder, str(args.threads), args.device]
    # oneDNN speeds up TensorFlow's ResNet, but makes its Inception about 20 times slower.
    tensorflow = {"TF_ENABLE_ONEDNN_OPTS": str(int(name == "resnet")), "TF_CPP_MIN_LOG_LEVEL": "3"}
    output = subprocess.check_output(command, env=os.environ | pools | tensorflow)
    return list(json.loads(output.splitlines()[-1]))


def child(side: str, name: str, folder: str, threads: str, device: str) -> None:
    timer = {"ours": ours, "eager": eager, "aeon": aeon}[side]
    problems = [np.load(path) for path in sorted(Path(folder).iterdir())]
    print(json.dumps([timer(name, p["X"], p["y"], int(threads), device) for p in problems]))


def compare(name: str, folder: str, args: Any) -> None:
    keras = name != "tapnet" and args.device == "cpu" and not args.eager
    peer, python = ("aeon", args.peer_python) if keras else ("eager", sys.executable)
    mine = epoch_seconds("ours", sys.executable, name, folder, args)
    theirs = epoch_seconds(peer, python, name, folder, args)
    print(f"| Problem | {name}, ms | {peer}, ms | Ratio |\n|---|---|---|---|")
    for problem, own, other in zip(args.problems, mine, theirs, strict=True):
        print(f"| {problem} | {1000 * own:,.1f} | {1000 * other:,.1f} | {other / own:.1f}x |")
    print(
        f"\nGeometric mean: {statistics.geometric_mean(np.divide(theirs, mine)):.1f}x\n", flush=True
    )


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("-c", "--classifiers", nargs="+", default=["resnet", "inceptiontime"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--eager", action="store_true", help="compare with plain PyTorch")
    parser.add_argument("--memory", choices=SHAPES, help="the first classifier's, at this shape")
    parser.add_argument("--cases", type=int, help="with --memory, this many cases instead")
    args = parser.parse_args()
    if args.memory:
        print(step_memory(args.classifiers[0], args.memory, args.cases))
        return
    with tempfile.TemporaryDirectory() as folder:
        for index, problem in enumerate(args.problems):
            X, y, *_ = harness.archive_split(problem, args.data_dir)
            np.savez(Path(folder, f"{index:04}.npz"), X=X, y=y)
        for name in args.classifiers:
            compare(name, folder, args)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(*sys.argv[2:])
    else:
        main()
