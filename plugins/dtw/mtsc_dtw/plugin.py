from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "dtw-d",
            "mtsc_dtw:DependentDTWClassifier",
            "Nearest neighbour, with one warping path for all channels",
            java=JavaCounterpart("tsml:DTW_D", exact=True),
        ),
        ClassifierEntry(
            "dtw-i",
            "mtsc_dtw:IndependentDTWClassifier",
            "Nearest neighbour, with a warping path per channel",
            java=JavaCounterpart("tsml:DTW_I", exact=True),
        ),
        ClassifierEntry(
            "dtw-a",
            "mtsc_dtw:AdaptiveDTWClassifier",
            "Chooses between dtw-d and dtw-i for each case",
            java=JavaCounterpart("tsml:DTW_A", exact=True),
        ),
        ClassifierEntry(
            "euclidean",
            "mtsc_dtw:EuclideanClassifier",
            "Nearest neighbour, with no warping",
            java=JavaCounterpart("tsml:ED_D", exact=True),
        ),
    ]
