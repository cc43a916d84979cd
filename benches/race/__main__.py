"""Races eqsift and its peers on clean laws, measured laws and real tables.

docs/benchmarks.md has the rules.

python benches/race --data DIR --suites livermore2 wild --entrants eqsift operon rils_rols --seconds 1 10
"""

import argparse
import json
from itertools import product
from pathlib import Path

import suites
import summary
from entrants import ENTRANTS, PEERS
from joblib import Parallel, delayed, parallel_config


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--data", type=Path, help="the folder of public data; only the suite 'own' needs none"
    )
    parser.add_argument("--suites", nargs="+", choices=suites.SUITES, default=["own"])
    parser.add_argument("--entrants", nargs="+", choices=ENTRANTS, default=["eqsift"])
    parser.add_argument("--seconds", nargs="+", type=float, default=[1.0], help="limits for each problem")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--every", type=int, default=1, help="run every n-th problem")
    parser.add_argument("--jobs", type=int, default=1, help="problems at a time, at most one for each core")
    parser.add_argument("--out", type=Path, help="write each result here as a line of JSON")
    parser.add_argument("--plot", type=Path, help="draw laws recovered against time here")
    args = parser.parse_args()
    if args.data is None and args.suites != ["own"]:
        parser.error("these suites need --data")
    return args


def main():
    args = arguments()
    heats = list(product(args.entrants, args.seconds, args.seeds))
    heats = [heat for heat in heats if heat[0] not in PEERS or heat[1].is_integer()]
    results = []
    with parallel_config("loky", inner_max_num_threads=1):
        for suite in args.suites:
            problems = suites.problems(suite, args.data or Path())[:: args.every]
            # Entrants take turns on each problem, so that a slow spell of the machine hits all alike.
            runs = (delayed(suites.run)(suite, problem, *heat) for problem in problems for heat in heats)
            scored = Parallel(args.jobs, batch_size=1)(runs)
            print(*summary.lines(scored), sep="\n", flush=True)
            results += scored
            if args.out:
                args.out.write_text("".join(json.dumps(result) + "\n" for result in results))
    if args.plot:
        summary.plot(results, args.plot)


if __name__ == "__main__":
    main()
