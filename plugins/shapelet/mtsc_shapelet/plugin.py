from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "grsf", "mtsc_shapelet:GRSFClassifier", "A forest that splits on random shapelets"
        ),
        ClassifierEntry(
            "stc",
            "mtsc_shapelet:STCClassifier",
            "The shapelet transform and a rotation forest, per channel",
            java=JavaCounterpart("tsml:STC_I"),
        ),
        ClassifierEntry(
            "rdst", "mtsc_shapelet:RDSTClassifier", "10,000 random dilated shapelets and a ridge"
        ),
    ]
