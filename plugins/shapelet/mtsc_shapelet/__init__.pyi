from .grsf import GRSFClassifier as GRSFClassifier
from .rdst import RDSTClassifier as RDSTClassifier
from .rdst import RDSTTransformer as RDSTTransformer
from .rotation_forest import RotationForestClassifier as RotationForestClassifier
from .showing import Shapelet as Shapelet
from .stc import ShapeletTransformClassifier as ShapeletTransformClassifier
from .stc import ShapeletTransformer as ShapeletTransformer
from .stc import STCClassifier as STCClassifier
