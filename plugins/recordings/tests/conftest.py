import numpy as np
import pytest
from click.testing import CliRunner

from mtsc_host import Dataset
from mtsc_host.cli.main import main


@pytest.fixture
def write(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.fixture
def mtsc():
    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture(scope="session")
def planted():
    """Noise, with a wave in the class `on` alone."""

    def make(n=40, channels=3, length=60, channel=1, span=(20, 35), seed=0, size=3.0):
        X = np.random.default_rng(seed).normal(size=(n, channels, length))
        X[::2, channel, slice(*span)] += size * np.cos(np.linspace(0, 4 * np.pi, span[1] - span[0]))
        names = tuple(f"c{number}" for number in range(channels))
        return Dataset(X, np.resize(["on", "off"], n), channel_names=names)

    return make
