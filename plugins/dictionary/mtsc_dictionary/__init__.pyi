from .cboss import CBOSSClassifier as CBOSSClassifier
