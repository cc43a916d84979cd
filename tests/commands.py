"""Running the `eqsift` command as a user does."""

import json
import subprocess
import sys
import time

import numpy as np
from click.testing import CliRunner
from eqsift import datasets
from eqsift.cli import main

X, NOISY = datasets.make("ideal_gas", 300, noise=0.1, random_state=0)


def write_noisy_table(path):
    """A table with no exact formula, so that a search runs to the end of its budget."""
    np.savetxt(path, np.column_stack([X, NOISY]), delimiter=",", header="n,T,V,p", comments="")
    return path


def invoke(*arguments, **options):
    """Run it in this process, which is quicker."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def start(*arguments, **options):
    command = [sys.executable, "-m", "eqsift", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **{**pipes, **options})


def run(*arguments, **options):
    with start(*arguments, **options) as process:
        output, errors = process.communicate(timeout=300)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def fit_json(*arguments):
    """The result of `eqsift fit`, without the one field that differs from run to run."""
    done = run("fit", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return {key: value for key, value in json.loads(done.stdout).items() if key != "seconds"}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
