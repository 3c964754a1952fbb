from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "cboss",
            "mtsc_dictionary:CBOSSClassifier",
            "Per channel, 50 nearest-neighbour classifiers on bags of Fourier words",
            java=JavaCounterpart("tsml:cBOSS_I"),
        ),
    ]
