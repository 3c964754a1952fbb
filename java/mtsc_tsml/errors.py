"""What goes wrong in Java, in words that say what to do."""

import re
from textwrap import indent

from mtsc_host.errors import MtscError

TSML_HOME = "https://github.com/time-series-machine-learning/tsml-java"
#: Package: the library that holds it. These are the ones that a build of tsml tends to lack.
_LIBRARIES = {
    "com.carrotsearch.hppc": "hppc",
    "com.beust.jcommander": "jcommander",
    "com.google.common.testing": "guava-testlib",
    "com.google.common": "guava",
    "com.google.gson": "gson",
    "de.bwaldvogel.liblinear": "liblinear-java",
    "edu.emory.mathcs.jtransforms": "JTransforms 2.4",
    "ml.dmlc.xgboost4j": "xgboost4j",
    "no.uib.cipr": "mtj",
    "org.apache.commons.collections4": "commons-collections4",
    "org.apache.commons.lang3": "commons-lang3",
    "org.apache.commons.math3": "commons-math3",
    "org.nd4j": "nd4j",
    "weka": "Weka 3.7 or later (a build of tsml includes it)",
}


class JavaError(MtscError):
    """Java failed, or could not start. `output` is the end of what it printed meanwhile."""

    def __init__(self, cause: str, output: str = "") -> None:
        # Both go to the base class so that the error survives pickling between processes.
        super().__init__(cause, output)
        self.cause, self.output = cause, output

    def __str__(self) -> str:
        if not self.output:
            return self.cause
        return f"{self.cause}\nJava's output:\n{indent(self.output, '  ')}"


def missing_class(name: str) -> str:
    name = name.replace("/", ".")
    if re.match(r"(tsml|experiments|evaluation|machine_learning|utilities)\.", name):
        advice = f"Add a build of tsml, made by the instructions at {TSML_HOME}"
    else:
        known = (jar for package, jar in _LIBRARIES.items() if name.startswith(f"{package}."))
        advice = f"Add the jar of {next(known, 'the library that holds it')}"
    return f"the Java class {name} is not on the classpath. {advice}, or check the name."
