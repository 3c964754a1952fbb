from .cboss import CBOSSClassifier as CBOSSClassifier
from .mrseql import MrSEQLClassifier as MrSEQLClassifier
from .muse import MUSEClassifier as MUSEClassifier
from .sax_vsm import SAXVSMClassifier as SAXVSMClassifier
from .transformers import SAXTransformer as SAXTransformer
from .transformers import SFATransformer as SFATransformer
