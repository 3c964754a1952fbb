from .classifiers import AdaptiveDTWClassifier as AdaptiveDTWClassifier
from .classifiers import DependentDTWClassifier as DependentDTWClassifier
from .classifiers import EuclideanClassifier as EuclideanClassifier
from .classifiers import IndependentDTWClassifier as IndependentDTWClassifier
from .distances import dtw_d as dtw_d
from .distances import dtw_i as dtw_i
from .distances import euclidean as euclidean
from .distances import pairwise_distances as pairwise_distances
