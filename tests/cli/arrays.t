"""Plain arrays, as NumPy and h5py write them, are operands of every command."""

from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_array_equal

import tap
from driver import OUTPUT, assert_identical, assert_refused, command_line, otis, read

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(7, 3))
UPPER = np.triu(RANDOM.integers(0, 3, size=(4, 6, 6)), 1)
GRAPHS = UPPER + UPPER.transpose(0, 2, 1)


def imported(arguments):
    otis(f"import {arguments} -o {OUTPUT} --overwrite")
    return read()


def refused(arguments, *words):
    assert_refused(command_line(arguments), *words)


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


@tap.test
def every_dtype_in_either_byte_order():
    arrays = [np.array([[True, False]])]
    for code in "bBhHiIqQ":
        arrays.append(np.array([[np.iinfo(code).min, np.iinfo(code).max]], code))
    for code in "efdg":
        arrays.append(np.array([[-0.1, 6e-8], [65504, 0]], code))
    arrays += [array.astype(array.dtype.newbyteorder()) for array in arrays]
    for k, array in enumerate(arrays):
        np.save(f"{k}.npy", array)
        save_hdf5(f"{k}.h5", x=array)
    for ending in ("npy", "h5"):
        found = imported(" ".join(f"{k}.{ending}" for k in range(len(arrays))))
        assert_array_equal(found.coords, np.concatenate([a.astype(float) for a in arrays]))


@tap.test_each([((), 1), ((5,), 2), ((300, 70), 3), ((3, 4, 5), 1)])
def npy_shapes_and_versions_in_either_order(case):
    shape, version = case
    array = RANDOM.normal(size=shape)
    for order in "CF":
        with Path("a.npy").open("wb") as file:
            np.lib.format.write_array(file, np.array(array, order=order), (version, 0))
        found = imported("a.npy")
        assert_array_equal(found.coords, array.reshape(-1, shape[-1] if len(shape) > 1 else 1))
        assert len(found.names) == (shape[0] if len(shape) == 3 else 1)


@tap.test
def text_keeps_every_bit():
    array = RANDOM.normal(size=(500, 4)) * 10.0 ** RANDOM.integers(-30, 30, size=(500, 4))
    np.savetxt("a.txt", array, header="x y z t")
    np.savetxt("b.csv", array, "%.17g", ",", header="x,y,z,t", comments="")
    np.savetxt("c.tsv", array, delimiter="\t", newline="\r\n", encoding="utf-8-sig")
    found = imported("a.txt b.csv c.tsv")
    assert_array_equal(found.coords, np.tile(array, (3, 1)))
    assert_array_equal(found.names, ["a.txt", "b.csv", "c.tsv"])


@tap.test
def a_dataset_is_picked_by_name():
    save_hdf5("a.h5", **{"x": POINTS, "group/stack": GRAPHS})
    save_hdf5("b.h5", x=POINTS, note="text")
    assert_array_equal(imported("a.h5:x a.h5:/x b.h5").coords, np.tile(POINTS, (3, 1)))
    found = imported("a.h5:group/stack@1:3 --as structure")
    assert_array_equal(found.structure, GRAPHS[1:3].ravel())
    assert_array_equal(found.names, ["a.h5:group/stack@1", "a.h5:group/stack@2"])
    refused("info a.h5", "group/stack, x", "a.h5:group/stack")
    refused("info a.h5:y", "no array 'y'", "group/stack, x")
    refused("info b.h5:note", "holds text")


@tap.test
def matlab_arrays_keep_their_rows():
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file["x"] = POINTS.T
    with Path("a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_array_equal(imported("a.mat:x").coords, POINTS)


@tap.test
def an_image_keeps_its_zeros():
    images = np.array([[[0, 1, 2], [3, 0, 5]], [[7, 0, 0], [0, 0, 0]]])
    np.save("stack.npy", images)
    np.savetxt("small.csv", [[4, 0]], "%d", ",")
    found = imported("stack.npy small.csv --as image")
    assert_array_equal(found.offsets, [0, 6, 12, 14])
    assert_array_equal(found.weights, [*images.ravel(), 4, 0])
    assert_array_equal(found.coords, [*np.ndindex(2, 3), *np.ndindex(2, 3), *np.ndindex(1, 2)])


@tap.test
def adjacency_gives_edges_and_any_lengths():
    np.save("lengths.npy", [[3, 0, 2], [0, 0, 1], [2, 1, 0]])
    found = imported("lengths.npy --as adjacency")
    assert_array_equal(found.edges, [[0, 0], [0, 2], [1, 2]])
    assert_array_equal(found.edge_weights, [3, 2, 1])
    np.save("plain.npy", GRAPHS > 0)
    found = imported("plain.npy --as adjacency")
    assert_array_equal(found.edges, np.argwhere(UPPER)[:, 1:])
    assert not hasattr(found, "edge_weights")
    np.save("bare.npy", np.zeros((3, 3)))
    assert "edges              0" in otis("info bare.npy --as adjacency").stdout


@tap.test_each(["points", "structure", "adjacency", "image"])
def pairwise_records_the_role_for_verify(role):
    save_hdf5("a.h5", x=GRAPHS, y=POINTS)
    otis(f"import a.h5:x --as {role} -o spaces.h5")
    otis("pairwise spaces.h5 --metric gw -o expected.h5")
    otis(f"pairwise a.h5:x --as {role} --metric gw -o {OUTPUT}", ranks=2 * (role == "image"))
    assert_identical(read(), read("expected.h5"))
    assert read().attrs["as"] == role
    otis(f"verify {OUTPUT}")


BAD_ARRAYS = {
    "entry [1, 0] is NaN": ([[1, 2], [np.nan, 3]], "points"),
    "entry [0, 1] is inf": ([[1, np.inf]], "points"),
    "is 7 x 3, but a structure matrix is square": (POINTS, "structure"),
    "[0, 1] is 1 and [1, 0] is 0": ([[0, 1], [0, 0]], "adjacency"),
    "edge cannot be negative": ([[0, -1], [-1, 0]], "adjacency"),
    "entry [1, 0, 1] is -2": ([[[1, 2]], [[1, -2]]], "image"),
    "weights are all 0": ([[0, 0]], "image"),
    "is empty": (np.zeros((0, 3)), "points"),
    "dtype '<c16'": ([1j], "points"),
    "dtype '|O'": ([None], "points"),
    "named fields": (np.zeros(2, "f8,i4"), "points"),
}


@tap.test_each(BAD_ARRAYS)
def a_bad_array_is_refused(cause):
    array, role = BAD_ARRAYS[cause]
    np.save("bad.npy", array)
    refused(f"info bad.npy --as {role}", "bad.npy: ", cause)


@tap.test
def what_cannot_fit_is_refused_unread():
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("x", (10**7, 10**7), "f8", chunks=(10, 10))[0, 0] = 1
    refused("info huge.h5", "huge.h5", "GB of memory")


@tap.test
def an_output_never_replaces_an_array():
    save_hdf5("a.h5", x=POINTS)
    np.savetxt("a.csv", POINTS)
    refused("import a.h5:x -o a.h5 --overwrite", "also an input")
    refused("import a.h5 -o a.h5 --overwrite", "also an input")
    refused("import a.csv -o a.csv --overwrite", "also an input")
    refused("pairwise a.h5:x@0 --metric w -o a.h5 --overwrite", "also an input")


@tap.test
def a_file_of_a_tu_folder_points_to_the_folder():
    Path("G").mkdir()
    for name in ("G_A", "G_graph_indicator", "points"):
        Path(f"G/{name}.txt").write_text("1, 1\n")
    refused("info G/G_A.txt", "name its folder, G/")
    otis("info G/points.txt")


tap.run()
