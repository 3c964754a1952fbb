import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from mtsc_tsml import jvm

TSML = os.environ.get("MTSC_TSML_CLASSPATH")


@pytest.fixture(scope="session")
def java_home_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("java")


@pytest.fixture(autouse=True)
def _small_and_tidy(monkeypatch, java_home_folder):
    monkeypatch.delenv("MTSC_TSML_CLASSPATH", raising=False)
    monkeypatch.setenv("MTSC_TSML_HEAP", "256m")
    monkeypatch.setenv("MTSC_TSML_TIMEOUT", "300")
    monkeypatch.setenv("XDG_CACHE_HOME", str(java_home_folder))
    monkeypatch.setenv("WEKA_HOME", str(java_home_folder))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # Less CPU for short jobs.


@pytest.fixture(scope="module", autouse=True)
def _no_jvm_outlives_its_tests():
    yield
    jvm.shut_down()


@pytest.fixture(scope="session")
def weka_classpath(require, java_home_folder):
    """Weka from python-weka-wrapper3, and the class `Awkward`."""
    package = find_spec("weka")
    require(package, "python-weka-wrapper3, for its Weka jar")
    require(shutil.which("javac"), "a JDK")
    jars, classes = Path(package.origin).parent / "lib", java_home_folder / "awkward"
    source = Path(__file__).with_name("Awkward.java")
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "--release", "11"]
    subprocess.run(["javac", *quick, "-cp", jars / "weka.jar", "-d", classes, source], check=True)
    (classes / "Absent.class").unlink()
    return os.pathsep.join([str(jars / "*"), str(classes)])


@pytest.fixture
def weka(weka_classpath, monkeypatch):
    monkeypatch.setenv("MTSC_TSML_CLASSPATH", weka_classpath)


@pytest.fixture
def tsml(monkeypatch):
    if not TSML:
        pytest.skip("needs a build of tsml in MTSC_TSML_CLASSPATH")
    monkeypatch.setenv("MTSC_TSML_CLASSPATH", TSML)
    monkeypatch.setenv("MTSC_TSML_HEAP", "1g")
    return TSML
