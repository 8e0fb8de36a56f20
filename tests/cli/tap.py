"""Runs the functions marked with @test, each in an empty folder, and reports them as TAP."""

import contextlib
import sys
import tempfile
import traceback
from functools import partial

_tests = []


class SkipError(Exception):
    """Raised, with the reason, by a test that cannot run here."""


def test(function):
    _tests.append((function.__name__.replace("_", " "), function))


def test_each(cases):
    """One test per case, which the function takes as its argument."""

    def register(function):
        for case in cases:
            name = f"{function.__name__.replace('_', ' ')}: {case}"
            _tests.append((name, partial(function, case)))

    return register


def run():
    print(f"1..{len(_tests)}", flush=True)
    failed = False
    for number, (name, function) in enumerate(_tests, 1):
        try:
            with tempfile.TemporaryDirectory(prefix="otis-") as folder, contextlib.chdir(folder):
                function()
            print(f"ok {number} - {name}", flush=True)
        except SkipError as reason:
            print(f"ok {number} - {name} # SKIP {reason}", flush=True)
        except Exception:
            failed = True
            print(f"not ok {number} - {name}", flush=True)
            for line in traceback.format_exc().splitlines():
                print(f"# {line}", file=sys.stderr)
    sys.exit(failed)
