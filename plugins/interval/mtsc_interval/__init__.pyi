from .importance import TemporalImportance as TemporalImportance
from .quant import QuantClassifier as QuantClassifier
from .quantiles import QuantTransformer as QuantTransformer
