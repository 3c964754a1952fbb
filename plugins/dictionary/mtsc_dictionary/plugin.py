from mtsc_host.hooks import ClassifierEntry, JavaCounterpart, hookimpl


@hookimpl
def mtsc_classifiers() -> list[ClassifierEntry]:
    return [
        ClassifierEntry(
            "sax-vsm",
            "mtsc_dictionary:SAXVSMClassifier",
            "A tf-idf vector of SAX words per class, with settings found by DIRECT",
        ),
        ClassifierEntry(
            "cboss",
            "mtsc_dictionary:CBOSSClassifier",
            "Per channel, 50 nearest-neighbour classifiers on bags of Fourier words",
            java=JavaCounterpart("tsml:cBOSS_I"),
        ),
        ClassifierEntry(
            "muse",
            "mtsc_dictionary:MUSEClassifier",
            "WEASEL+MUSE: Fourier words of every window length, and logistic regression",
            java=JavaCounterpart("tsml:WEASEL-MUSE"),
        ),
        ClassifierEntry(
            "mrseql",
            "mtsc_dictionary:MrSEQLClassifier",
            "Logistic regression on the most telling substrings of SAX and SFA words",
        ),
    ]
