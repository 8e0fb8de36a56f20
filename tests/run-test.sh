#!/bin/bash
# Runs one test for prove, from the root of the project.
set -euo pipefail

case $1 in
*.t)
    # Debian's Python, which has h5py; the first on PATH may not.
    PYTHONPATH=$PWD:$PWD/tests/cli exec "${TEST_PYTHON:-/usr/bin/python3}" "$1"
    ;;
*)
    # cmocka 1.1.5 reports a skip as "not ok", which TAP counts as a failure.
    CMOCKA_MESSAGE_OUTPUT=TAP "$1" | sed -E 's/^not (ok [0-9]+ # SKIP)/\1/'
    ;;
esac
