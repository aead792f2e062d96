"""Runs the test_ functions of the modules below, or those that are named, each in a new database."""

import sys
import traceback
from unittest import SkipTest

import differences
import features
import same_rows
from project import Database


def main(chosen):
    tests = {
        name.removeprefix("test_"): test
        for module in (same_rows, features, differences)
        for name, test in vars(module).items()
        if name.startswith("test_")
    }
    failed = False
    for number, name in enumerate(chosen or tests, 1):
        try:
            with Database() as database:
                tests[name](database)
            print(f"ok {number} - {name}", flush=True)
        except SkipTest as reason:
            print(f"SKIPPED: {name} {reason}", flush=True)
        except Exception:
            print(f"not ok {number} - {name}\n{traceback.format_exc()}", flush=True)
            failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
