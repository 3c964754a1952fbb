import os
import pickle
import signal
import subprocess
import sys
import time

import jpype
import numpy as np
import psutil
import pytest

from mtsc_host import Dataset, MtscError, Problem, run_experiment
from mtsc_host.testing import easy_problem
from mtsc_tsml import JavaClassifier, JavaError, jvm, settings
from mtsc_tsml.child.startup import start_java
from mtsc_tsml.errors import missing_class

X, y = easy_problem(12, seed=0, length=8)
HANGING = """
import numpy as np
from mtsc_tsml import JavaClassifier
JavaClassifier("Awkward", trick="hang").fit(np.ones((2, 2, 2)), [0, 1])
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder of any process that the test starts."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def java_processes(folder):
    processes = psutil.process_iter(["cmdline"])
    return [p for p in processes if str(folder / "mtsc-java-") in " ".join(p.info["cmdline"] or ())]


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("trick", "cause", "output", "survives"),
    [
        ("throw", "IllegalStateException: thrown on purpose", "at Awkward.buildClassifier", True),
        ("swallow", "hid an error in training", "swallowed on purpose", True),
        ("need", "class Absent is not on the classpath", "about to NEED", True),
        ("exit", "exited with status 0", "about to EXIT", False),
        ("hoard", "ran out of memory.*MTSC_TSML_HEAP", "OutOfMemoryError", False),
        ("hang", "stopped after 2 seconds.*MTSC_TSML_TIMEOUT", "about to HANG", False),
    ],
)
def test_a_failure_carries_javas_output_and_harms_no_other_model(
    weka, trick, cause, output, survives
):
    bystander = JavaClassifier("Awkward").fit(X, y)
    process = bystander.remote_.jvm._process
    with pytest.raises(JavaError, match=cause) as caught:
        JavaClassifier("Awkward", trick=trick, timeout=2 if trick == "hang" else None).fit(X, y)
    assert output in str(pickle.loads(pickle.dumps(caught.value)))
    assert "about to NONE" not in caught.value.output
    assert psutil.pid_exists(process.pid) == survives
    assert (bystander.predict(X) == y).all()


def test_odd_answers(weka):
    assert JavaClassifier("Awkward", trick="recover").fit(X, y).score(X, y) == 1
    assert (JavaClassifier("Awkward", trick="abstain").fit(X, y).predict_proba(X) == 1 / 3).all()
    with pytest.raises(JavaError, match=r"gave case 0 the probabilities .*nan"):
        JavaClassifier("Awkward", trick="nan").fit(X, y).predict(X)


def test_a_run_goes_on_and_leaves_nothing_behind(weka, tmp_path, scratch, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    data = Dataset(X, y, tuple(np.unique(y).tolist()))
    specs = ["tsml:Awkward(trick='exit')", "tsml:Awkward(trick='litter')"]
    done = run_experiment(specs, Problem("Easy", data, data), "out", jobs=1, train_files=True)
    [(_, failure)] = done.failures
    assert "about to EXIT" in failure.message
    assert done.scores(specs[1], "Easy") == [1]
    assert eventually(lambda: not java_processes(scratch))
    assert sorted(os.listdir()) == ["out", "scratch"]  # noqa: PTH208
    assert not list(scratch.iterdir())
    assert "about to LITTER" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_busy_jvm_ends_with_its_parent(weka, tmp_path, scratch, ending):
    sign = tmp_path / "sign"
    environment = os.environ | {"AWKWARD_SIGN": str(sign)}
    # A shell's background job starts with Ctrl-C ignored.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HANGING}"
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as parent:
        try:
            assert eventually(sign.exists)
            assert len(java_processes(scratch)) == 1
        finally:
            parent.send_signal(ending)
    assert eventually(lambda: not java_processes(scratch))
    assert not list(scratch.iterdir())


def test_a_runtime_with_no_compiler_is_told_to_get_a_jdk(weka, tmp_path, monkeypatch):
    jvm.shut_down()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "--limit-modules=java.se,jdk.zipfs,jdk.unsupported")
    with pytest.raises(JavaError, match=r"has no compiler.*Install a JDK"):
        JavaClassifier("Awkward").fit(X, y)


def test_no_cache_is_needed(weka, tmp_path, monkeypatch):
    jvm.shut_down()
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert JavaClassifier("Awkward").fit(X, y).score(X, y) == 1


def test_a_classpath_without_weka(weka, tmp_path):
    with pytest.raises(JavaError, match=r"weka\.classifiers\.Classifier is not on the classpath"):
        JavaClassifier("CIF", classpath=tmp_path).fit(X, y)


def test_no_java(monkeypatch):
    def search():
        raise jpype.JVMNotFoundException

    monkeypatch.setattr(jpype, "getDefaultJVMPath", search)
    with pytest.raises(MtscError, match=r"no Java was found.*JAVA_HOME"):
        start_java((), None)


def test_a_missing_class_names_its_library():
    assert "jar of nd4j" in missing_class("org/nd4j/linalg/factory/Nd4j")
    assert "jar of guava-testlib" in missing_class("com.google.common.testing.GcFinalization")


def test_classpaths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jars = [tmp_path / name for name in ("a.jar", "b c.JAR")]
    for path in [*jars, tmp_path / "notes.txt"]:
        path.touch()
    for given in ("*", jars, f"a.jar{os.pathsep}{os.pathsep}b c.JAR\n"):
        assert settings.classpath_entries(given) == tuple(map(str, jars))
    for given in ("gone.jar", "gone/*"):
        with pytest.raises(MtscError, match=r"names gone.*no such jar"):
            settings.classpath_entries(given)
    with pytest.raises(MtscError, match=r"tsml-java.*MTSC_TSML_CLASSPATH"):
        JavaClassifier("CIF").fit(X, y)
