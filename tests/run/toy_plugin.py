from mtsc_host.hooks import ClassifierEntry, hookimpl


@hookimpl
def mtsc_classifiers():
    names = ["Centroid", "Estimating", "Other", "Undecided", "Faulty", "Leaky", "Channels"]
    return [
        *(ClassifierEntry(name.lower(), f"toy_classifiers:{name}") for name in names),
        ClassifierEntry("ensemble", "toy_classifiers:Ensemble", components=("estimating", "other")),
    ]
