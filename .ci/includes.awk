# Checks the #include lines of the C files given: they point one way through the layers, and each
# foreign library stays in its adapter.

BEGIN {
    # A layer may include itself and those of a lower level, so not its equal.
    level["include"] = 1
    level["core"] = 2
    level["solvers"] = level["io"] = 3
    level["framework"] = 4
    level["experiments"] = 5
    level["cli"] = 6

    # The headers of a library, and the files that may include them.
    adapter["^mpi[.]h$"] = "framework/driver/ranks.c"
    adapter["^(hdf5|H5).*[.]h$"] = "io/hdf5_private.h"
    adapter["^petsc.*[.]h$"] = "framework/driver/petsc_private.h or framework/driver/tao.c"
    adapter["^glpk[.]h$"] = "framework/driver/glpk.c"
    adapter["^lapacke[.]h$"] = "solvers/gaussian/lapack.c"
    adapter["^yaml[.]h$"] = "io/yaml.c"
    adapter["^popt[.]h$"] = "cli/command.c"
    adapter["^(libsvm/)?svm[.]h$"] = "experiments/classify/svm.c"
}

function complain(message) {
    print FILENAME ":" FNR ": " message
    failed = 1
}

function layer(path) {
    sub("/.*", "", path)
    return path
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, parts, /["<>]/)
    header = parts[2]
    from = layer(FILENAME)
    to = layer(header)

    if (header ~ /[.][.]\// || ($0 ~ /include[ \t]*"/ && !(to in level)))
        complain("name " header " from the root of the project")
    else if ((to in level) && to != from && level[to] >= level[from])
        complain(from " may not include " header)

    for (pattern in adapter)
        if (header ~ pattern && !index(" " adapter[pattern] " ", " " FILENAME " "))
            complain(header " belongs in " adapter[pattern])
}

END { exit failed }
