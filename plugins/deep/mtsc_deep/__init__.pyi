from .inception import InceptionTimeClassifier as InceptionTimeClassifier
from .resnet import ResNetClassifier as ResNetClassifier
from .tapnet import TapNetClassifier as TapNetClassifier
