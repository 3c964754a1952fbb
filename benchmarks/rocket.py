"""The ROCKET family beside aeon's, with default sizes: fit plus predict."""

import argparse
import time
from typing import Any

import harness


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
    """Fit a stand-in of `--cases` x 3 x 128, and predict as many."""
    X, y, test_X, _ = harness.stand_in(args.cases, args.cases, 3, 128, classes=5)
    start = time.process_time()
    model = _ours(args.classifier, 1).fit(X, y)
    fitted = time.process_time()
    model.predict(test_X)
    print(f"Fit {fitted - start:.0f} s, predict {time.process_time() - fitted:.0f} s", end=", ")
    print(f"peak {harness.peak_megabytes():.0f} MB")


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
