"""Small generated problems. Each hides the class in another property of a multivariate series."""

from collections.abc import Callable

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_host.data.dataset import Dataset
from mtsc_host.data.problem import Problem

_TIME = np.linspace(0, 1, 64)
_CASES_PER_CLASS = 12

#: Draws one (channels, time) case of the class with the given number.
Recipe = Callable[[int, np.random.Generator], Floats]


def demo_problems(seed: int = 0) -> list[Problem]:
    generator = np.random.default_rng(seed)
    recipes: dict[str, tuple[Recipe, tuple[str, ...]]] = {
        "DemoBursts": (_burst, ("first", "second", "third")),
        "DemoCoupling": (_coupling, ("together", "opposed", "unrelated")),
        "DemoGestures": (_gesture, ("circle", "eight", "line", "spiral")),
        "DemoRhythms": (_rhythm, ("slow", "medium", "fast")),
        "DemoShapes": (_shape, ("plateau", "rise", "fall")),
    }
    return [
        Problem(name, _draw(*recipe, generator), _draw(*recipe, generator))
        for name, recipe in recipes.items()
    ]


def _draw(recipe: Recipe, classes: tuple[str, ...], generator: np.random.Generator) -> Dataset:
    numbers = np.repeat(np.arange(len(classes)), _CASES_PER_CLASS)
    X = np.array([recipe(number, generator) for number in numbers.tolist()])
    X += generator.normal(scale=0.6, size=X.shape)
    # Rounding hides the last-digit differences between machines' sines.
    return Dataset(X.round(4), np.array(classes)[numbers], classes)


def _burst(channel: int, generator: np.random.Generator) -> Floats:
    """Which channel has a short burst, at any time."""
    case = np.zeros((3, len(_TIME)))
    offset = _TIME - generator.uniform(0.15, 0.85)
    case[channel] = 2.2 * np.exp(-((offset / 0.08) ** 2)) * np.cos(50 * offset)
    return case


def _coupling(relation: int, generator: np.random.Generator) -> Floats:
    """How two channels move together. Neither says anything alone."""
    lead, other = (_wave(generator.uniform(2, 4), generator) for _ in range(2))
    return np.array([lead, (lead, -lead, other)[relation]])


def _gesture(figure: int, generator: np.random.Generator) -> Floats:
    """A figure drawn in the plane, at an uneven speed."""
    progress = _TIME ** np.exp(generator.normal(scale=0.5))
    x, y = np.cos(4 * np.pi * progress), np.sin(4 * np.pi * progress)
    figures = [(x, y), (x, 2 * x * y), (x, x), ((0.4 + progress) * x, (0.4 + progress) * y)]
    return np.array(figures[figure])


def _rhythm(speed: int, generator: np.random.Generator) -> Floats:
    """The frequency of one channel, beside two that are only a distraction."""
    cycles = [4 + 1.5 * speed + generator.normal(scale=0.3), *generator.uniform(2, 9, size=2)]
    return np.array([_wave(count, generator) for count in cycles])


def _shape(outline: int, generator: np.random.Generator) -> Floats:
    """One outline on every channel, each with its own start and length."""
    start, length = generator.uniform([0.05, 0.25], [0.45, 0.5], size=(3, 2)).T[..., np.newaxis]
    along = (_TIME - start) / length
    height = (np.full_like(along, 0.7), along, 1 - along)[outline]
    return np.where((along >= 0) & (along <= 1), 2 * height, 0.0)


def _wave(cycles: float, generator: np.random.Generator) -> Floats:
    return np.sin(2 * np.pi * (cycles * _TIME + generator.uniform()))
