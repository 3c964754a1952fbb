from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "rocket",
            "mtsc_rocket:RocketClassifier",
            "10,000 random convolution kernels and a ridge",
            java=JavaCounterpart("tsml:ROCKET"),
        ),
        ClassifierEntry(
            "minirocket",
            "mtsc_rocket:MiniRocketClassifier",
            "84 fixed kernels with fitted biases, and a ridge",
        ),
        ClassifierEntry(
            "multirocket",
            "mtsc_rocket:MultiRocketClassifier",
            "MiniRocket on series and differences, pooled four ways",
        ),
        ClassifierEntry(
            "hydra",
            "mtsc_rocket:HydraClassifier",
            "Counts of which random kernel wins in its group, and a ridge",
        ),
        ClassifierEntry(
            "multirocket-hydra",
            "mtsc_rocket:MultiRocketHydraClassifier",
            "MultiRocket's and Hydra's features under one ridge",
        ),
    ]
