"""Bad input gets one message that names the place and the cause, exit 2, and no output."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

import samples
import tap
from driver import OUTPUT, assert_refused, command_line
from experiments.reference.spaces import collection_arrays, write_collection

GRAPHS = samples.with_random(
    samples.molecules([4, 6, 5]),
    features=samples.gaussian,
    coords=samples.gaussian,
    structure=samples.asymmetric,
    weights=lambda _, space: np.ones(space.size),
    edge_weights=lambda _, space: np.ones(len(space.edges)),
)


def refused(arguments, *words, **launch):
    assert_refused(command_line(f"pairwise -o {OUTPUT} {arguments}", **launch), *words)


def setting(index, value):
    def damage(array):
        array[index] = value
        return array

    return damage


# The dataset, what is done to it, and words of the message.
DAMAGE = {
    "a NaN feature": ("features", setting((5, 1), np.nan), "space 1", "feature"),
    "an infinite coordinate": ("coords", setting((11, 0), np.inf), "space 2", "coord"),
    "a NaN in a structure": ("structure", setting(20, np.nan), "space 1", "structure"),
    "a NaN weight": ("weights", setting(0, np.nan), "space 0", "weight"),
    "a negative weight": ("weights", setting(4, -1), "space 1", "weight"),
    "weights all zero": ("weights", setting(slice(4, 10), 0), "space 1", "weight"),
    "an edge out of range": ("edges", setting((0, 1), 4), "space 0", "edge"),
    "an edge to a negative node": ("edges", setting((-1, 0), -1), "space 2", "edge"),
    "a negative length": ("edge_weights", setting(0, -2), "space 0", "edge"),
    "offsets that end early": ("offsets", setting(-1, 14), "offsets"),
    "offsets that end late": ("offsets", setting(-1, 2**40), "offsets"),
    "offsets that go back": ("offsets", setting(2, 3), "offsets"),
    "offsets that start late": ("offsets", setting(0, 1), "offsets"),
    "edge offsets that disagree": ("edge_offsets", setting(-1, 99), "edge_offsets"),
    "too few labels": ("labels", lambda labels: labels[:-1], "labels"),
    "too short a structure": ("structure", lambda structure: structure[:-1], "structure"),
    "text for features": ("features", lambda features: features.astype("S8"), "features"),
}


def refuse_damaged(name, ranks):
    dataset, damage, *words = DAMAGE[name]
    arrays = collection_arrays(GRAPHS)
    with h5py.File("bad.h5", "w") as file:
        file.update(arrays | {dataset: damage(arrays[dataset])})
    refused("bad.h5 --metric fgw", "bad.h5", *words, ranks=ranks)


@tap.test_each(DAMAGE)
def a_damaged_collection(name):
    refuse_damaged(name, ranks=0)


@tap.test_each(["a NaN feature", "an edge out of range", "offsets that end early"])
def a_damaged_collection_on_three_ranks(name):
    refuse_damaged(name, ranks=3)


@tap.test_each([0, 3])
def a_truncated_file_on_ranks(ranks):
    path = Path("cut.h5")
    write_collection(path, GRAPHS)
    path.write_bytes(path.read_bytes()[:-200])
    refused("cut.h5 --metric fgw", "cut.h5", ranks=ranks)


# The file, and what is done to its text.
TU_DAMAGE = {
    "an edge out of range": ("A", lambda text: text + "1, 99\n"),
    "an edge between graphs": ("A", lambda text: text + "1, 15\n"),
    "half a line": ("A", lambda text: text + "1,"),
    "too few labels": ("node_labels", lambda text: text[:-4]),
    "a word for a label": ("node_labels", lambda text: "carbon" + text[1:]),
}


@tap.test_each(TU_DAMAGE)
def a_damaged_tu_folder(name):
    suffix, damage = TU_DAMAGE[name]
    samples.write_tu("TOY", GRAPHS)
    path = Path(f"TOY/TOY_{suffix}.txt")
    path.write_text(damage(path.read_text()))
    refused("TOY --metric fgw", path.name)


@tap.test_each([("absent/out.h5", 0), ("absent/out.h5", 3), ("in.h5/out.h5", 0), ("folder", 0)])
def an_unwritable_output_before_the_work_starts(case):
    output, ranks = case
    write_collection("in.h5", samples.clouds([40] * 100))
    Path("folder").mkdir()
    endless = f"pairwise in.h5 --metric gw --starts 100000 -o {output} --overwrite"
    assert_refused(command_line(endless, ranks), output)


# The arguments, and a word of the message.
USAGE = {
    "absent.h5 --metric w": "absent.h5",
    "in.h5 absent.h5 --metric w": "absent.h5",
    "in.h5@3 --metric w": "in.h5",
    "in.h5@2:1 --metric w": "in.h5",
    "--metric w": "DATA",
    "in.h5": "metric",
    "in.h5 --metric manhattan": "manhattan",
    "in.h5 --metric w --cost manhattan": "manhattan",
    "in.h5 --metric w --colour red": "--colour",
    "in.h5 --metric fgw --alpha 1.5": "1.5",
    "in.h5 --metric fgw --alpha 0,half": "half",
    "in.h5 --metric fgw --alpha nan": "alpha",
    "in.h5 --metric fgw --starts -1": "starts",
    "in.h5 --metric fgw --tol -1": "tol",
    "in.h5 --metric fgw --threads 2x": "2x",
}


@tap.test_each(USAGE)
def bad_usage(arguments):
    write_collection("in.h5", GRAPHS)
    refused(arguments, USAGE[arguments])


@tap.test
def bad_usage_on_three_ranks():
    refused("in.h5 --metric w --colour red", "--colour", ranks=3)


@tap.test
def an_unknown_instruction_set():
    write_collection("in.h5", GRAPHS)
    refused("in.h5 --metric w", "abacus", isa="abacus")


@tap.test_each(["w", "fgw"])
def a_graph_with_nothing_on_its_nodes_has_only_gw(metric):
    write_collection("bare.h5", [samples.cycle(4), samples.cycle(5)])
    refused(f"bare.h5 --metric {metric}", "gw")


@tap.test_each(["--use features", "--structure adjacency", "--wl 1"])
def an_option_that_needs_what_the_spaces_lack(option):
    write_collection("clouds.h5", samples.clouds([3, 4]))
    refused(f"clouds.h5 --metric fgw {option}")


@tap.test_each([0, 3])
def features_of_two_dimensions_on_ranks(ranks):
    write_collection("a.h5", GRAPHS)
    write_collection("b.h5", [replace(space, features=space.features[:, :2]) for space in GRAPHS])
    refused("a.h5 b.h5 --metric fgw", "feature", ranks=ranks)


tap.run()
