"""`generate`, `import`, `info` and the help."""

from pathlib import Path

import numpy as np

import samples
import tap
from driver import OUTPUT, assert_identical, assert_refused, command_line, otis, read

COMMANDS = (
    "solve",
    "pairwise",
    "verify",
    "classify",
    "sweep",
    "compare",
    "import",
    "generate",
    "info",
)


@tap.test_each(COMMANDS)
def help_ends_with_an_example(command):
    assert command in otis("--help").stdout
    assert f"otis {command} " in otis(f"{command} --help").stdout.splitlines()[-1]


@tap.test
def an_unknown_command_or_kind_is_refused():
    assert_refused(command_line("transmogrify"), "transmogrify")
    assert_refused(command_line(f"generate teapots -o {OUTPUT}"), "teapots")


@tap.test_each([("sbm", "edges"), ("clouds", "coords")])
def generated_spaces_depend_on_the_seed_alone(case):
    kind, dataset = case
    for name, seed, ranks in (("a", 1, 0), ("b", 1, 2), ("c", 2, 0)):
        otis(f"generate {kind} --count 9 --size 12 --seed {seed} -o {name}.h5", ranks=ranks)
    first, again, other = (getattr(read(f"{name}.h5"), dataset) for name in "abc")
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@tap.test_each(["sbm", "clouds"])
def generated_spaces_are_nearer_within_their_class(kind):
    otis(f"generate {kind} --count 24 -o spaces.h5")
    assert read("spaces.h5").attrs["format"] == "otis-spaces"
    otis(f"pairwise spaces.h5 --metric gw -o {OUTPUT}")
    result = read()
    pairs = np.triu_indices(24, 1)
    alike = np.equal.outer(result.classes, result.classes)[pairs]
    assert result.values[pairs][alike].mean() < result.values[pairs][~alike].mean()


@tap.test
def an_imported_folder_gives_the_same_result():
    samples.write_tu("TOY", samples.molecules())
    otis("import TOY -o toy.h5")
    otis("pairwise TOY --metric fgw --plans -o a.h5")
    otis("pairwise toy.h5 --metric fgw --plans -o b.h5")
    assert_identical(read("a.h5"), read("b.h5"))


@tap.test
def import_joins_its_inputs():
    samples.write_tu("TOY", samples.molecules([3, 4, 5, 6]))
    otis(f"import TOY@3 TOY@0:2 -o {OUTPUT}")
    assert read().offsets.tolist() == [0, 6, 9, 13]
    assert read().classes.tolist() == [1, 0, 1]


@tap.test
def info_describes_spaces_and_results():
    samples.write_tu("TOY", samples.molecules([11] * 17))
    assert "17" in otis("info TOY").stdout
    otis(f"pairwise TOY --metric fgw -o {OUTPUT}")
    assert "fgw" in otis(f"info {OUTPUT}").stdout
    Path("notes.h5").write_text("not HDF5")
    assert_refused(command_line("info notes.h5"), "notes.h5")


tap.run()
