"""Input past a stated limit is refused, in a process whose memory and processor time are capped."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

REFUSALS = {
    "Formula('(' * 10**6 + 'a' + ')' * 10**6)": "nests deeper than 200",
    "Formula('-' * 10**6 + 'a')": "nests deeper than 200",
    # Found by fuzzing: it was read, but printed with so many brackets that it could not be read back.
    "Formula('-' * 150 + 'a')": "nests deeper than 200",
    "Formula('a**' * 10**6 + 'a')": "nests deeper than 200",
    "Formula('sin(' * 10**6)": "nests deeper than 200",
    "Formula('a+' * 2000 + 'a')": "nests deeper than 1000",
    "Formula('a+' * 10**7 + 'a')": "more than 10000 parts",
    "Formula('9' * 10**7)": "not a finite number",
    "fit(np.broadcast_to(1.0, (3, 10**9)), np.ones(3))": "the limit is 10,000",
    "fit(islands=10**9)": "islands must be from 1 to 4096",
    "fit(n_jobs=10**6)": "must be from 1 to 4096",
    "fit(max_complexity=10**6)": "max_complexity must be from 1 to",
    "fit(checkpoint=huge_file(b''))": "not an eqsift checkpoint",
    "fit(checkpoint=huge_file(b'eqsift checkpoint\\n\\1\\0\\0\\0'))": "larger than 256 MiB",
}

PROGRAM = """
import resource, sys, threading
import numpy as np
from eqsift import Formula, SymbolicRegressor

def fit(X=np.eye(3), y=np.ones(3), **options):
    SymbolicRegressor(**options).fit(X, y)

def huge_file(start):
    with open("huge", "wb") as file:
        file.write(start)
        file.truncate(50 * 2**30)
    return "huge"

def attempt():
    for line in sys.stdin:
        try:
            print("accepted", eval(line))
        except ValueError as error:
            print(error)

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
# The smallest stack that a platform gives its threads, which is macOS's.
threading.stack_size(512 * 1024)
threading.Thread(target=attempt).start()
"""
ACCEPTED = ["Formula('sin(' * 199 + 'a' + ')' * 199)({'a': 0})", "Formula('a+' * 999 + 'a')({'a': 0})"]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    calls, folder = [*REFUSALS, *ACCEPTED], tmp_path_factory.mktemp("limits")
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, input="\n".join(calls), cwd=folder, capture_output=True, text=True)
    (folder / "huge").unlink(missing_ok=True)
    assert (done.returncode, done.stderr) == (0, "")
    return dict(zip(calls, done.stdout.splitlines(), strict=True))


@pytest.mark.parametrize("call", REFUSALS)
def test_input_past_a_limit_is_refused(answers, call):
    assert REFUSALS[call] in answers[call]


@pytest.mark.parametrize("call", ACCEPTED)
def test_input_at_a_limit_works(answers, call):
    assert answers[call] == "accepted [0.]"
