from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "tsf",
            "mtsc_interval:TsfClassifier",
            "A forest per channel on the mean, variance and slope of intervals",
            java=JavaCounterpart("tsml:TSF_I"),
        ),
        ClassifierEntry(
            "rise",
            "mtsc_interval:RiseClassifier",
            "A forest per channel on the spectra and autocorrelations of intervals",
            java=JavaCounterpart("tsml:RISE_I"),
        ),
        ClassifierEntry(
            "cif",
            "mtsc_interval:CifClassifier",
            "A forest on the catch22 features of intervals",
            java=JavaCounterpart("tsml:CIF"),
        ),
        ClassifierEntry(
            "drcif",
            "mtsc_interval:DrCifClassifier",
            "CIF on the series, its differences and its spectrum",
            java=JavaCounterpart("tsml:DrCIF"),
        ),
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
