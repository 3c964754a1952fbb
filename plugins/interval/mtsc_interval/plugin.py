from mtsc_host.hooks import ClassifierEntry, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "quant",
            "mtsc_interval:QuantClassifier",
            "Quantiles of dyadic intervals, and extremely randomised trees",
        ),
        ClassifierEntry(
            "per-channel",
            "mtsc_host.kit.per_channel:PerChannelClassifier",
            "Any classifier once per channel, weighted by accuracy: per-channel(base=rocket)",
        ),
    ]
