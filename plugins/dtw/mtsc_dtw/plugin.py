from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl

_CLASSIFIERS = [
    ("dtw-d", "DependentDTW", "DTW_D", "Nearest neighbour, with one warping path for all channels"),
    ("dtw-i", "IndependentDTW", "DTW_I", "Nearest neighbour, with a warping path per channel"),
    ("dtw-a", "AdaptiveDTW", "DTW_A", "Chooses between dtw-d and dtw-i for each case"),
    ("euclidean", "Euclidean", "ED_D", "Nearest neighbour, with no warping"),
]


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            name,
            f"mtsc_dtw:{kind}Classifier",
            summary,
            java=JavaCounterpart(f"tsml:{java}", exact=True),
        )
        for name, kind, java, summary in _CLASSIFIERS
    ]
