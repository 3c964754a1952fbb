"""The ROCKET family beside aeon's, with default sizes: fit plus predict."""

import argparse
import time
from typing import Any

import harness
import numpy as np


def _ours(name: str, n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(name, random_state=0, n_jobs=n_jobs)


def _aeon(name: str, n_jobs: int, **options: Any) -> Any:
    from aeon.classification import convolution_based

    return getattr(convolution_based, name)(random_state=0, n_jobs=n_jobs, **options)


def rocket(n_jobs: int) -> Any:
    return _ours("rocket", n_jobs)


def minirocket(n_jobs: int) -> Any:
    return _ours("minirocket", n_jobs)


def multirocket(n_jobs: int) -> Any:
    return _ours("multirocket", n_jobs)


def hydra(n_jobs: int) -> Any:
    return _ours("hydra", n_jobs)


def multirocket_hydra(n_jobs: int) -> Any:
    return _ours("multirocket-hydra", n_jobs)


def aeon(n_jobs: int) -> Any:
    return _aeon("RocketClassifier", n_jobs)


def aeon_minirocket(n_jobs: int) -> Any:
    return _aeon("MiniRocketClassifier", n_jobs)


def aeon_multirocket(n_jobs: int) -> Any:
    # The paper's size, and ours. aeon's classifier defaults to 10,000.
    return _aeon("MultiRocketClassifier", n_jobs, n_kernels=6250)


def aeon_hydra(n_jobs: int) -> Any:
    return _aeon("HydraClassifier", n_jobs)


def aeon_multirocket_hydra(n_jobs: int) -> Any:
    return _aeon("MultiRocketHydraClassifier", n_jobs)


PAIRS = {
    "rocket": (rocket, aeon),
    "minirocket": (minirocket, aeon_minirocket),
    "multirocket": (multirocket, aeon_multirocket),
    "hydra": (hydra, aeon_hydra),
    "multirocket-hydra": (multirocket_hydra, aeon_multirocket_hydra),
}


def many_cases(args: argparse.Namespace) -> None:
    """Fit `--cases` noisy waves of 3 x 128, whose frequency depends on the class.

    They are harder than the shared stand-in, so that accuracy can show what landmarks cost.
    """
    generator = np.random.default_rng(0)
    y = np.arange(args.cases + 2000) % 5
    phases = generator.uniform(0, 7, (len(y), 3, 1))
    X = np.sin((0.2 + 0.02 * y[:, None, None]) * np.arange(128) + phases)
    X += generator.normal(0, 2, X.shape)
    start = time.process_time()
    model = _ours(args.classifier, 1).fit(X[2000:], y[2000:])
    seconds, accuracy = time.process_time() - start, model.score(X[:2000], y[:2000])
    print(f"{seconds:.0f} s, {harness.peak_megabytes():.0f} MB, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    parser = harness.options(__doc__)
    parser.add_argument("--classifier", default="rocket", help=", ".join(PAIRS))
    parser.add_argument("--first-call", action="store_true", help="time compilation instead")
    parser.add_argument("--cases", type=int, help="instead fit any classifier on this many cases")
    args = parser.parse_args()
    if args.cases:
        many_cases(args)
    elif args.first_call:
        ours, peer = PAIRS[args.classifier]
        split = harness.archive_split(args.problems[0], args.data_dir)
        print(f"{args.classifier} compiles in {harness.first_call(ours, split):.1f} s")
        print(f"aeon compiles in {harness.first_call(peer, split, args.peer_python):.1f} s")
    else:
        ours, peer = PAIRS[args.classifier]
        harness.compare(args, ours, {peer: args.peer_python})
