"""`classify` against naive classifiers, and on every kind of input."""

import time
from pathlib import Path

import h5py
import numpy as np

import classifiers
import tap
from driver import (
    HANG_SECONDS,
    NOT_CONVERGED,
    OUTPUT,
    assert_refused,
    command_line,
    otis,
    read,
    started,
)

GAMMAS, CS, KS = (0.1, 1, 4), (0.001, 0.3, 3, 30), (1, 2, 5, 100)
GRID = "--folds 3 --gamma 4,.1,1 --c 30,.001,.3,3,3 --k 1,5,2,100"


def blobs(sizes, numbers=None, seed=0, gap=1.5):
    """Squared distances in each of two planes, and the classes, in no order."""
    random = np.random.default_rng(seed)
    places = random.permutation(np.repeat(range(len(sizes)), sizes))
    centres = gap * np.exp(2j * np.pi * places / len(sizes))
    points = centres + random.normal(size=(2, len(places), 2)) @ [1, 1j]
    layers = np.abs(points[:, :, None] - points[:, None, :]) ** 2
    return layers, places if numbers is None else np.array(numbers)[places]


def write(path="in.h5", **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)


def classify(values, classes, options=GRID, **run):
    write(values=values, classes=classes)
    otis(f"classify in.h5 {options} -o {OUTPUT} --overwrite", **run)
    return read()


def assert_same(first, second, but=()):
    for name, item in vars(first).items():
        if name == "queries":
            assert_same(item, second.queries)
        elif name not in ("attrs", *but):
            np.testing.assert_array_equal(item, getattr(second, name), name)


def naive_svm(layers, classes, folds, targets):
    """What the output holds for one split."""
    scales = classifiers.medians(layers, folds >= 0)
    layers = layers / scales[:, None, None]
    inner, layer, *settings = classifiers.choose(
        classifiers.svm, layers, classes, folds, GAMMAS, CS
    )
    found = classifiers.predict(
        classifiers.svm, layers[layer], classes, folds >= 0, targets, settings
    )
    names = ("inner_accuracy", "layer", "gamma", "c", "scale", "predictions", "accuracy")
    accuracy = np.mean(found == classes[targets])
    return dict(zip(names, (inner, layer, *settings, scales[layer], found, accuracy), strict=True))


def naive_knn(layers, classes, folds, targets):
    inner, layer, k = classifiers.choose(classifiers.knn, layers, classes, folds, KS)
    found = classifiers.predict(classifiers.knn, layers[layer], classes, folds >= 0, targets, [k])
    names = ("knn_inner_accuracy", "knn_layer", "knn_k", "knn_predictions", "knn_accuracy")
    return dict(
        zip(names, (inner, layer, k, found, np.mean(found == classes[targets])), strict=True)
    )


def assert_naive(result, naive, layers, classes):
    for repeat, folds in enumerate(result.folds):
        np.testing.assert_array_equal(result.test[repeat], np.flatnonzero(folds < 0))
        for name, expected in naive(layers, classes, folds, folds < 0).items():
            np.testing.assert_array_equal(getattr(result, name)[repeat], expected, name)


@tap.test_each([((26, 14), (1, -1)), ((16, 16), (0, 1)), ((15, 11, 7, 1), (-7, 2**40, 3, 0))])
def both_classifiers_agree_with_naive_ones(case):
    layers, classes = blobs(*case)
    result = classify(layers, classes, f"{GRID} --repeats 2 --test-share .25")
    assert_naive(result, naive_svm, layers, classes)
    assert_naive(result, naive_knn, layers, classes)


@tap.test
def neighbours_at_equal_distances_all_vote():
    layers, classes = blobs((20, 15, 10))
    layers = np.round(np.sqrt(layers))
    result = classify(layers.astype(np.int16), classes, f"{GRID} --repeats 4 --test-share .3")
    assert_naive(result, naive_knn, layers, classes)


@tap.test
def splits_are_stratified_and_seeded():
    layers, classes = blobs((41, 13, 5, 1))
    options = "--repeats 100 --folds 4 --c 1 --gamma 1"
    folds = classify(layers[0], classes, options).folds
    assert ((folds < 0).sum(axis=1) == 6).all()
    assert (folds < 0).any(axis=0).all()
    for number in range(4):
        own = folds[:, classes == number]
        assert np.abs((own < 0).sum(axis=1) - own.shape[1] / 10).max() < 1
        assert np.ptp([(own == fold).sum(axis=1) for fold in range(4)], axis=0).max() <= 1
    assert not np.array_equal(classify(layers[0], classes, f"{options} --seed 1").folds, folds)


@tap.test
def shuffled_classes_give_chance_accuracy():
    """With so many layers to choose from, the inner folds do better than chance, as would a test
    set that had a say."""
    random = np.random.default_rng(0)
    layers = np.concatenate([blobs((20, 20), seed=seed)[0] for seed in range(10)])
    options = f"{GRID} --repeats 5 --test-share .25"
    classes = blobs((20, 20))[1]
    assert classify(layers, classes, options).accuracy.mean() > 0.8
    results = [
        classify(layers, random.permutation(classes), f"{options} --seed {seed}")
        for seed in range(8)
    ]
    for prefix in ("", "knn_"):
        assert np.mean([getattr(each, f"{prefix}inner_accuracy") for each in results]) > 0.68
        assert abs(np.mean([getattr(each, f"{prefix}accuracy") for each in results]) - 0.5) < 0.08


@tap.test
def the_test_spaces_have_no_say_in_any_choice():
    layers, classes = blobs((25, 20))
    before = classify(layers, classes, f"{GRID} --repeats 1 --test-share .3")
    layers[:, before.test[0]] = layers[:, :, before.test[0]] = 1e6
    after = classify(layers, classes, f"{GRID} --repeats 1 --test-share .3")
    assert_same(before, after, but=("accuracy", "predictions", "knn_accuracy", "knn_predictions"))
    assert after.accuracy < before.accuracy


@tap.test_each([2.0**-900, 2.0**900])
def the_unit_of_the_values_does_not_matter(unit):
    layers, classes = blobs((20, 12))
    assert_same(classify(layers, classes), classify(layers * unit, classes), but=["scale"])
    assert "--scale median" in otis(f"classify in.h5 {GRID} --scale none -o none.h5").stderr
    assert (read("none.h5").scale == 1).all()
    assert not otis(f"classify in.h5 {GRID} --scale max -o max.h5").stderr
    result = read("max.h5")
    for layer, folds, scale in zip(result.layer, result.folds, result.scale, strict=True):
        assert scale == unit * layers[layer][np.ix_(folds >= 0, folds >= 0)].max()


@tap.test
def an_asymmetric_matrix_counts_as_its_mean_with_its_transpose():
    layers, classes = blobs((20, 12))
    skewed = layers * np.random.default_rng(0).uniform(0, 2, layers.shape)
    symmetric = (skewed + skewed.transpose(0, 2, 1)) / 2
    assert_same(classify(skewed, classes), classify(symmetric, classes))


@tap.test
def zeros_give_the_largest_class():
    values = np.zeros((20, 20))
    result = classify(values, [5] * 6 + [9] * 14)
    assert (result.predictions == 9).all()
    assert (result.knn_predictions == 9).all()


@tap.test
def a_fold_may_hold_a_single_class():
    layers, classes = blobs((3, 1))
    result = classify(layers, classes, f"{GRID} --repeats 12")
    assert_naive(result, naive_knn, layers, classes)
    lone = classes[result.test[:, 0]] == 1
    assert lone.any()
    assert (result.predictions[lone] == 0).all()


@tap.test
def classes_may_come_from_a_file():
    layers, classes = blobs((20, 12), (4, -4))
    expected = classify(layers, classes)
    write(values=layers)
    np.savetxt("classes.txt", classes)
    otis(f"classify in.h5 {GRID} --classes classes.txt -o other.h5")
    assert_same(expected, read("other.h5"))


@tap.test
def a_fit_at_the_limit_of_steps_gives_exit_3():
    places = np.arange(8.0)
    options = "--repeats 1 --folds 2 --c 1e12 --gamma 1e-4 --threads 1"
    values = np.subtract.outer(places, places) ** 2
    assert classify(values, [0, 1] * 4, options, status=NOT_CONVERGED).attrs["unsettled"] > 0


@tap.test
def queries_are_predicted_like_a_test_set():
    layers, classes = blobs((24, 16, 10), (3, -1, 8))
    write("queries.h5", values=layers[:, 35:, :35], classes=classes[35:])
    options = f"{GRID} --predict queries.h5"
    result = classify(layers[:, :35, :35], classes[:35], f"{options} --repeats 0")
    assert not hasattr(result, "accuracy")
    folds = np.concatenate([result.queries.folds, [-1] * 15])
    for naive in (naive_svm, naive_knn):
        for name, expected in naive(layers, classes, folds, folds < 0).items():
            np.testing.assert_array_equal(getattr(result.queries, name), expected, name)
    assert_same(result, classify(layers[:, :35, :35], classes[:35], f"{options} --repeats 2"))


@tap.test
def queries_are_not_scored_by_classes_that_were_replaced():
    layers, classes = blobs((20, 12))
    write("queries.h5", values=layers[:, :9], classes=classes[:9])
    np.savetxt("classes.txt", classes + 10)
    result = classify(layers, classes, f"{GRID} --classes classes.txt --predict queries.h5")
    assert (result.queries.predictions >= 10).all()
    assert not {"accuracy", "knn_accuracy", "classes"} & set(vars(result.queries))


@tap.test
def results_of_pairwise_are_classified_and_their_queries_checked():
    otis("generate sbm --count 30 -o spaces.h5")
    otis("pairwise spaces.h5 --metric fgw --alpha .2,.7 -o in.h5")
    job = f"classify in.h5 {GRID} --predict queries.h5 -o {OUTPUT}"
    queries = "pairwise spaces.h5@3:9 {} -o queries.h5 --overwrite"
    for other, word in (
        ("spaces.h5@1:30 --metric fgw --alpha .2,.7", "29 columns"),
        ("reversed.h5 --metric fgw --alpha .2,.7", "not the spaces"),
        ("spaces.h5 --metric fgw --alpha .2,.8", "alpha 0.8"),
        ("spaces.h5 --metric fgw --alpha .2", "1 layer"),
        ("spaces.h5 --metric fgw --alpha .2,.7 --structure adjacency", "--structure"),
        ("spaces.h5 --metric fgw --alpha .2,.7 --root", "--root"),
    ):
        if other.startswith("reversed"):
            otis("import spaces.h5@15:30 spaces.h5@0:15 -o reversed.h5")
            otis("pairwise spaces.h5 reversed.h5 --metric gw -o square.h5")
        otis(queries.format(other))
        assert_refused(command_line(job), "queries.h5", word)
    assert_refused(command_line(f"classify square.h5 -o {OUTPUT}"), "square.h5", "--predict")
    otis(queries.format("spaces.h5 --metric fgw --alpha .2,.7 --starts 2"))
    otis(job)
    result = read()
    assert result.attrs["format"] == "otis-classify"
    assert result.accuracy.mean() > 0.8
    np.testing.assert_array_equal(result.alpha, np.array([0.2, 0.7])[result.layer])
    np.testing.assert_array_equal(result.queries.names, result.names[3:9])
    np.testing.assert_array_equal(result.queries.predictions, result.classes[3:9])


def with_value(value):
    values = np.ones((2, 12, 12))
    values[1, 3, 4] = value
    return {"values": values}


BAD_INPUTS = {
    "NaN": (with_value(np.nan), "", "layer 1, row 3, column 4"),
    "infinity": (with_value(np.inf), "", "is inf"),
    "a negative value": (with_value(-0.01), "", "is -0.01"),
    "no values": ({"values": None}, "", "/values"),
    "a vector": ({"values": np.ones(12)}, "", "neither a matrix"),
    "a wide matrix": ({"values": np.ones((12, 13))}, "", "--predict"),
    "no classes": ({"classes": None}, "", "--classes"),
    "too few classes": ({"classes": [0, 1]}, "", "/classes"),
    "a fraction for a class": ({"classes": np.arange(12) / 2}, "", "0.5"),
    "one class": ({"classes": [7] * 12}, "", "class 7"),
    "too many alphas": ({"alpha": [0, 1]}, "", "/alpha"),
    "too many folds": ({}, "--folds 12", "--folds"),
    "nothing to train on": ({}, "--test-share 1", "12 set aside"),
    "no repeats": ({}, "--repeats 0", "--predict"),
    "a long list": ({}, "--c 1" + ",1" * 1000, "at most 1000"),
    "half a neighbour": ({}, "--k 1.5", "--k"),
    "a short file of classes": ({}, "--classes short.txt", "3 classes"),
    "columns of other names": ({"names": list("abcdefghijkl")}, "--predict queries.h5", "column 2"),
}


@tap.test_each(BAD_INPUTS)
def bad_input_is_refused(name):
    changes, options, word = BAD_INPUTS[name]
    datasets = {"values": np.ones((12, 12)), "classes": [0, 1] * 6, **changes}
    write(**{key: item for key, item in datasets.items() if item is not None})
    write("queries.h5", values=np.ones((1, 12)), other_names=list("abdcefghijkl"))
    Path("short.txt").write_text("0\n1\n0\n")
    ranks = 2 if name in ("NaN", "one class") else 0
    assert_refused(command_line(f"classify in.h5 {options} -o {OUTPUT}", ranks=ranks), word)


def kill_after(arguments, size):
    """Once the journals have grown by `size` bytes."""

    def written():
        return sum(path.stat().st_size for path in Path().glob("*.ckpt/*.journal"))

    goal, deadline = written() + size, time.monotonic() + HANG_SECONDS
    with started(command_line(arguments)) as process:
        while written() < goal:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.0005)
        process.kill()


@tap.test
def ranks_threads_and_resumes_change_no_bit():
    layers, classes = blobs((40, 30, 20), gap=1)
    layers = layers**1.5
    write("queries.h5", values=layers[:, :9])
    options = "--repeats 4 --folds 5 --predict queries.h5"
    expected = classify(layers, classes, f"{options} --threads 1")
    results = [classify(layers, classes, f"{options} --threads 3")]
    OUTPUT.unlink()
    for size in (300, 3000, 3000, 3000):
        kill_after(f"classify in.h5 {options} --threads 1 -o {OUTPUT}", size)
    results.append(classify(layers, classes, f"{options} --threads 2", ranks=3))
    assert 0 < results[-1].attrs["resumed_fraction"] < 1
    for result in results:
        assert_same(expected, result)
        assert result.attrs["fits"] == expected.attrs["fits"]


@tap.test
def a_checkpoint_of_other_classes_is_not_used():
    layers, classes = blobs((40, 30))
    write(values=layers, classes=classes)
    kill_after(f"classify in.h5 --repeats 3 --threads 1 -o {OUTPUT}", 300)
    assert classify(layers, classes[::-1], "--repeats 3").attrs["resumed_fraction"] == 0


tap.run()
