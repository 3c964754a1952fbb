import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone

from mtsc_host import MtscError, make_classifier
from mtsc_host.kit.per_channel import PerChannelClassifier
from mtsc_host.run import stopwatch
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_tsml import JavaClassifier, JavaError, jvm

pytestmark = pytest.mark.usefixtures("weka")

FOREST = "weka.classifiers.trees.RandomForest"
X, y = easy_problem(24, seed=0, length=12)
NOISE = np.random.default_rng(1).normal(size=(40, 2, 12))


def told(spec="", X=X, y=y, **params):
    """What reached the Java object."""
    with pytest.raises(JavaError) as caught:
        make_classifier(f"tsml:Awkward{spec}", **params).set_params(trick="tell").fit(X, y)
    return caught.value.cause


def test_conformance():
    check_classifier(f"tsml:{FOREST}(num_iterations=10)", skip=["units", "state"])


@pytest.mark.parametrize("shape", [(30, 3, 7), (30, 7, 3), (30, 2, 1)])
def test_relational_cases_arrive_exactly(shape):
    generator = np.random.default_rng(0)
    # Exponents, which tsml's own reader corrupts, and more digits than a float32 holds.
    train, test = 2.5e-4 + 1e-13 * generator.normal(size=(2, *shape))
    labels = generator.choice(["z", "a", "m"], 30)
    weights = np.arange(1, shape[1] + 1)[:, None]
    nearest = (weights * (test[:, None] - train) ** 2).sum(axis=(2, 3)).argmin(axis=1)
    assert (JavaClassifier("Awkward").fit(train, labels).predict(test) == labels[nearest]).all()


def test_weka_gets_the_channels_end_to_end():
    flat = [part.reshape(len(part), -1) for part in (X, NOISE)]
    nearest = ((flat[1][:, None] - flat[0]) ** 2).sum(axis=2).argmin(axis=1)
    options = (
        '-A "weka.core.neighboursearch.LinearNNSearch -A \\"weka.core.EuclideanDistance -D\\""'
    )
    model = JavaClassifier("weka.classifiers.lazy.IBk", options=options).fit(X, y)
    assert (model.predict(NOISE) == y[nearest]).all()
    assert "25 attributes" in told(layout="flat")
    assert ", 2 attributes" in told()


def test_wekas_default_claim_to_take_anything_is_not_believed():
    with pytest.raises(JavaError, match="25 attributes"):
        JavaClassifier("Awkward", trick="boast").fit(X, y)


def test_classes_grouped_as_in_a_resample_keep_their_order():
    grouped = np.repeat(["z", "a", "m"], 8)
    assert "3 classes, first 0.0" in told(y=grouped)
    assert "3 classes, first 2.0" in told(y=np.tile(["z", "a", "m"], 8))
    assert (JavaClassifier("Awkward").fit(X, grouped).predict(X) == grouped).all()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("(num_trees=5)", "seed=7 trees=5"),
        ("(numTrees=5)", "trees=5"),
        ("(r=1)", "r=1.0"),
        ("(use_bigrams=false)", "bigrams=false"),
        ("(windows=[3, 4])", "windows=[3, 4]"),
        ("(base='weka.classifiers.trees.J48')", "base=J48"),
        ("(train_time_limit=(MINUTES, 2))", "limit=2MINUTES"),
        ("(time_limit=1.5)", "nanos=1500000000"),
        ("(arguments=(4, 0.5))", "new=4,0.5 seed=7"),
    ],
)
def test_parameters_reach_the_setters(spec, expected):
    assert expected in told(spec, random_state=np.int64(7))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("Awkward(num_tree=5)", "no setter for 'num_tree'. Did you mean num_trees"),
        ("Awkward(num_trees=2.5)", r"num_trees takes \(int\), not 2.5"),
        ("Awkward(num_trees=True)", r"num_trees takes \(int\), not True"),
        ("Awkward(num_trees=10000000000)", r"num_trees takes \(int\)"),
        ("Awkward(trick=juggle)", r"NONE\|EXIT"),
        ("Awkward(arguments=(1, 2, 3))", r"constructor of Awkward takes \(\) or \(int, double\)"),
        ("Awkward(layout=nested)", "layout must be one of"),
        ("Awkward(heap=512)", "such as '512m'"),
        ("Awkward(timeout=0)", "positive number of seconds"),
        (f"{FOREST}(time_limit=5)", "takes no time_limit.* timeout"),
        ("java.util.ArrayList", "not a Weka classifier"),
        ("weka.classifiers.trees.J49", "J49 is not on the classpath"),
        ("CIF", "interval_based.CIF is not on the classpath. Add a build of tsml"),
        ("CIFF", "Did you mean tsml:CIF"),
        ("HIVE-COTE_I", "--against"),
        ("", "name a Java classifier"),
    ],
)
def test_mistakes_are_named(spec, message):
    with pytest.raises(MtscError, match=message):
        make_classifier(f"tsml:{spec}").fit(X, y)


def test_setters_are_scikit_learn_parameters():
    model = JavaClassifier(FOREST, num_iterations=3)
    copy = clone(model).set_params(num_iterations=1, max_depth=20, random_state=0)
    assert model.get_params()["num_iterations"] == 3
    assert set(copy.fit(X, y).predict_proba(NOISE).ravel()) == {0, 1}


def test_the_seed_is_used_even_with_options():
    first, again, other = (
        JavaClassifier(FOREST, options="-I 3", random_state=seed).fit(X, y).predict_proba(NOISE)
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_the_suffix_gives_our_per_channel_ensemble():
    named = make_classifier(f"tsml:{FOREST}_I(num_iterations=3)", random_state=0)
    built = PerChannelClassifier(f"tsml:{FOREST}(num_iterations=3)", random_state=0)
    assert (named.fit_held_out(X, y) == built.fit_held_out(X, y)).all()
    assert (named.predict_proba(NOISE) == built.predict_proba(NOISE)).all()


@pytest.mark.parametrize(("trick", "refits"), [("none", False), ("forget", True)])
def test_pickling_fits_again_only_if_java_loses_the_model(trick, refits, caplog):
    model = JavaClassifier("Awkward", trick=trick).fit(X, y)
    assert (pickle.loads(pickle.dumps(model)).predict(NOISE) == model.predict(NOISE)).all()
    assert ("fitting Awkward again" in caplog.text) == refits


def test_threads_share_one_jvm_and_unused_models_are_dropped():
    def fit(shift):
        return JavaClassifier("Awkward").fit(X, np.roll(y, shift))

    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(fit, range(8)))
        answers = list(pool.map(lambda model: model.predict(X), models))
    assert all((answer == np.roll(y, shift)).all() for shift, answer in enumerate(answers))
    assert len({model.remote_.jvm for model in models}) == 1

    big = np.zeros((24, 2, 50_000))  # Twenty of these would overfill the heap.
    for _ in range(20):
        JavaClassifier("Awkward").fit(big, y)


@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
def test_a_forked_process_gets_its_own_jvm():
    model = JavaClassifier("Awkward").fit(X, y)
    if (child := os.fork()) == 0:
        try:
            inherited = model.remote_.jvm
            sound = (model.predict(X) == y).all() and model.remote_.jvm is not inherited
            jvm.shut_down()
            os._exit(0 if sound else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert model.remote_.jvm.alive
    assert (model.predict(X) == y).all()


def test_starting_java_is_not_timed_and_its_cpu_is_counted(monkeypatch):
    now, plain_call = [0], jvm.Jvm.call

    def call(self, operation, *arguments, **options):
        now[0] += {"start": 100, "create": 10, "fit": 1}.get(operation, 0)
        return plain_call(self, operation, *arguments, **options)

    jvm.shut_down()
    assert jvm.cpu_seconds() == 0
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: now[0])
    monkeypatch.setattr(jvm.Jvm, "call", call)
    with stopwatch.stopwatch() as watch:
        JavaClassifier("Awkward").fit(X, y)
        assert (watch.lap(), now[0]) == (1, 111)
    assert jvm.cpu_seconds() > 0
