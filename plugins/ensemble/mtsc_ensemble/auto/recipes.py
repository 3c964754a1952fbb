"""The representations, most useful first, since a time limit drops the last ones."""

import math

from mtsc_ensemble.auto.descriptors import (
    Covariances,
    Peaks,
    Polynomials,
    Spectrum,
    Values,
    Warping,
)
from mtsc_ensemble.auto.views import Recipe, Region
from mtsc_interval import QuantTransformer
from mtsc_rocket import (
    HydraTransformer,
    MiniRocketTransformer,
    MultiRocketTransformer,
    RocketTransformer,
)
from mtsc_shapelet import RDSTTransformer

# Only the main views of a longer series see every point. The others add a coarser scale.
_COARSE = 1024
_WARPED = 64
# A shapelet reads every channel, so larger cases than this get fewer.
_SHAPELET_VALUES = 1500


def main_recipes(region: Region, n_kernels: int) -> list[Recipe]:
    """For the whole series, and again for each region that stands out."""
    # However long a series is, an interval gives no more quantiles than in one of 256 points.
    divisor = max(4, region.shape[1] // 64)
    half = max(n_kernels // 2, 1)
    is_long, values = region.shape[1] > _COARSE, region.shape[0] * min(region.shape[1], _COARSE)
    n_shapelets = math.ceil(half * min(1, _SHAPELET_VALUES / values) ** 0.5)
    rocket = RocketTransformer(n_kernels if is_long else 2 * n_kernels, False)
    recipes = [
        Recipe("multirocket", MultiRocketTransformer(half), "compressed"),
        Recipe("rocket", rocket, "compressed", has_forest=True),
        Recipe("quantiles", QuantTransformer(6, divisor), "compressed", None, "squash", True),
        Recipe("spectrum", Spectrum()),
        Recipe("normalised rocket", RocketTransformer(n_kernels), most_points=_COARSE),
        Recipe("shapelets", RDSTTransformer(n_shapelets), "compressed", _COARSE),
    ]
    if is_long:
        recipes.append(Recipe("peaks", Peaks(2 * n_kernels), has_forest=True))
    return recipes


def further_recipes(n_kernels: int) -> list[Recipe]:
    """For the whole series only."""
    half = max(n_kernels // 2, 1)
    return [
        Recipe("values", Values(), "scaled", _COARSE, "centre"),
        Recipe(
            "rocket on differences", RocketTransformer(n_kernels, False), "differences", _COARSE
        ),
        Recipe("hydra", HydraTransformer(2 * -(-n_kernels // 128)), "compressed", None, "squash"),
        Recipe(
            "rocket on proportions", RocketTransformer(n_kernels, False), "proportions", _COARSE
        ),
        Recipe("warping", Warping(), "compressed", _WARPED, "centre"),
        Recipe("covariances", Covariances(), treatment="centre"),
        Recipe("minirocket", MiniRocketTransformer(2 * n_kernels), None, _COARSE),
        Recipe("rocket on sums", RocketTransformer(half, False), "sums", _COARSE),
        Recipe("normalised values", Values(), "normalised", _COARSE, "centre"),
        Recipe("warping on differences", Warping(), "differences", _WARPED, "centre"),
    ]


def close_recipes() -> list[Recipe]:
    """For a region that stands out only: its outline, where few numbers can describe it."""
    return [
        Recipe("outline", Polynomials()),
        Recipe("normalised outline", Polynomials(), "normalised"),
    ]
