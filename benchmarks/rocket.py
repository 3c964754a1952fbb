"""ROCKET beside aeon's: 10,000 kernels, fit plus predict on the archive's own split."""

from typing import Any

import harness


def rocket(n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier("rocket", random_state=0, n_jobs=n_jobs)


def aeon(n_jobs: int) -> Any:
    from aeon.classification.convolution_based import RocketClassifier

    return RocketClassifier(random_state=0, n_jobs=n_jobs)


if __name__ == "__main__":
    parser = harness.options(__doc__)
    parser.add_argument("--first-call", action="store_true", help="time compilation instead")
    args = parser.parse_args()
    if args.first_call:
        split = harness.archive_split(args.problems[0], args.data_dir)
        print(f"rocket compiles in {harness.first_call(rocket, split):.1f} s")
        print(f"aeon compiles in {harness.first_call(aeon, split, args.peer_python):.1f} s")
    else:
        harness.compare(args, rocket, {aeon: args.peer_python})
