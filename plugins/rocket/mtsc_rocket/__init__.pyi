from .rocket import RocketClassifier as RocketClassifier
from .rocket import RocketTransformer as RocketTransformer
