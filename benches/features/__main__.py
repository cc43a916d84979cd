"""Time every feature through Python, the command and Rust, on a small and a large table.

Each figure is the least of some runs on one thread. The command's includes its start-up and its files.
"""

import argparse
import json
import logging
import re
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from itertools import chain
from pathlib import Path

from cases import Cases

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pattern", nargs="?", default="", help="time only the features whose names match")
parser.add_argument("--rows", type=int, nargs="+", default=[200, 500_000])
parser.add_argument("--repeat", type=int, default=2)
args = parser.parse_args()


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def built_job():
    build = ["cargo", "bench", "-p", "eqsift-core", "--bench", "job", "--no-run", "--message-format=json"]
    messages = map(json.loads, output(*build, cwd=Path(__file__).parent).splitlines())
    return next(filter(None, (message.get("executable") for message in messages)))


def cells(case, folder, job):
    def least(call):
        forget = partial(Path(folder, "run.ckpt").unlink, missing_ok=True)
        return min(timeit.repeat(call, forget, number=1, repeat=args.repeat))

    seconds = [
        least(case.python),
        case.command and least(partial(output, sys.executable, "-m", "eqsift", *case.command)),
        case.rust and min(float(output(job, json.dumps(case.rust))) for _ in range(args.repeat)),
    ]
    return ["" if each is None else f"{1e3 * each:,.{0 if each > 0.01 else 2}f}" for each in seconds]


logging.disable()
job = built_job()
headings = [
    f"{interface}, {rows:,} rows" for rows in args.rows for interface in ("Python", "Command", "Rust")
]
print("| Milliseconds |", " | ".join(headings), "|\n|---|" + "--:|" * len(headings))
with tempfile.TemporaryDirectory() as root:
    tables = [Cases(rows, tempfile.mkdtemp(dir=root)) for rows in args.rows]
    for sizes in zip(*(chain(table.searches(), table.uses()) for table in tables), strict=True):
        if re.search(args.pattern, name := sizes[0][0]):
            timed = [cells(case, table.folder, job) for (_, case), table in zip(sizes, tables, strict=True)]
            print(f"| {name} |", " | ".join(chain(*timed)), "|", flush=True)
