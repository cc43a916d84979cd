"""Results as a table and as a plot."""

from collections import defaultdict
from statistics import mean, median

LABELS = {"operon": "Operon", "rils_rols": "RILS-ROLS"}
# What is counted of laws. The first that a suite has is its score.
COUNTS = {"near": "near", "far_off": "far off", "beyond": "beyond", "tidy": "tidy", "picked": "recovered"}


def grouped(results, *keys):
    groups = defaultdict(list)
    for result in results:
        groups[tuple(result[key] for key in keys)].append(result)
    return groups


def lines(results):
    """One line for each suite, entrant and time limit, with the mean over the seeds and each seed's score."""
    for (suite, entrant, seconds), runs in grouped(results, "suite", "entrant", "seconds").items():
        seeds = list(grouped(runs, "seed").values())
        if "r2" in runs[0]:
            each = [round(mean(run["r2"] for run in seed), 3) for seed in seeds]
            size, nodes = (median(run[key] for run in runs) for key in ("size", "nodes"))
            failed = f"{sum(run['failed'] for run in runs)} of {len(runs)} failed"
            score = f"mean R² {mean(each):.3f} {each}, median size {size} ({nodes} nodes), {failed}"
        else:
            first, *others = [key for key in COUNTS if key in runs[0]]
            each = [sum(run[first] for run in seed) for seed in seeds]
            rest = (f"{COUNTS[key]} {sum(run[key] for run in runs) / len(seeds):.1f}" for key in others)
            score = f"{COUNTS[first]} {mean(each):.1f} {each}, {', '.join(rest)}, of {len(seeds[0])}"
        share = sum(run["cpu"] for run in runs) / sum(run["taken"] for run in runs)
        crashes = sum(run["error"] is not None for run in runs)
        yield f"{suite:10} {entrant:11} {seconds:>5g} s  {score}; {share:.0%} of a core, {crashes} crashes"


def plot(results, path):
    """Laws recovered against the time limit."""
    from matplotlib.figure import Figure

    laws = [result for result in results if "picked" in result]
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (entrant,), runs in grouped(laws, "entrant").items():
        limits = sorted(grouped(runs, "seconds").items())
        shares = [100 * mean(run["picked"] for run in at_limit) for _, at_limit in limits]
        axes.plot([limit for (limit,), _ in limits], shares, "o-", label=LABELS.get(entrant, entrant))
    count, suites = (
        len(grouped(laws, "suite", "name")),
        ", ".join(dict.fromkeys(law["suite"] for law in laws)),
    )
    axes.set(xscale="log", ylim=(0, 102), title=f"{count} laws ({suites}), one thread")
    axes.set(xlabel="time limit for each law (s)", ylabel="laws recovered (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower left")
    figure.savefig(path, dpi=130)
