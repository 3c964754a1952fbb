from .classifier import JavaClassifier as JavaClassifier
from .crosscheck.run import run_crosscheck as run_crosscheck
from .crosscheck.verdict import Comparison as Comparison
from .crosscheck.verdict import Verdict as Verdict
from .errors import JavaError as JavaError
