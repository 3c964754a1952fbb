from .auto.classifier import AutoClassifier as AutoClassifier
from .hive_cote import HiveCoteClassifier as HiveCoteClassifier
from .hive_cote_files import combine_files as combine_files
