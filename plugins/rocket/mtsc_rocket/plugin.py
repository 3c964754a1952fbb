from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "rocket",
            "mtsc_rocket:RocketClassifier",
            "10,000 random convolution kernels and a ridge",
            java=JavaCounterpart("tsml:ROCKET"),
        )
    ]
