from mtsc_host.hooks import ClassifierEntry, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "resnet", "mtsc_deep:ResNetClassifier", "A residual network of nine convolutions"
        ),
        ClassifierEntry(
            "inceptiontime", "mtsc_deep:InceptionTimeClassifier", "Five Inception networks"
        ),
        ClassifierEntry(
            "tapnet", "mtsc_deep:TapNetClassifier", "A network that learns a prototype per class"
        ),
    ]
