"""Work done by one Dask worker and by two, and what an epoch costs: python benches/cluster.py [SECONDS]"""

import sys
import time
from collections import Counter

import psutil
from distributed import Client, LocalCluster
from eqsift import SymbolicRegressor, datasets

X, y = datasets.make("projectile", 10_000, noise=0.1, random_state=0)


class CountingClient(Client):
    """Counts what a search sends and gets back."""

    def map(self, function, jobs, **options):
        self.counts.update(epochs=1, jobs=len(jobs), sent=sum(map(len, jobs)))
        return super().map(function, jobs, **options)

    def gather(self, futures, **options):
        replies = super().gather(futures, **options)
        self.counts.update(received=sum(map(len, replies)))
        return replies


def run(workers, **budget):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, CountingClient(cluster) as client:
        client.counts = Counter()
        SymbolicRegressor(max_evaluations=1e6, client=client).fit(X, y)  # the workers import eqsift
        counts = client.counts = Counter()
        start, busy = time.perf_counter(), sum(psutil.Process().cpu_times()[:2])
        model = SymbolicRegressor(random_state=0, client=client, **budget).fit(X, y)
        seconds, busy = time.perf_counter() - start, sum(psutil.Process().cpu_times()[:2]) - busy
    epochs, jobs = counts["epochs"], counts["jobs"]
    rate, sent, received = model.n_evaluations_ / seconds, counts["sent"] / jobs, counts["received"] / jobs
    print(f"{workers} workers, {budget}: {rate / 1e6:.1f} M evaluations/s, {epochs} epochs, {seconds:.1f} s")
    print(f"  each job: {sent / 1e3:.1f} kB out, {received / 1e3:.1f} kB back")
    print(f"  each epoch: client and scheduler busy for {busy / epochs * 1e3:.1f} ms")
    return model.n_evaluations_, seconds


def main(seconds=60):
    local = SymbolicRegressor(max_time=seconds / 6, random_state=0, n_jobs=1).fit(X, y)
    print(f"one local thread: {local.n_evaluations_ / local.fit_time_ / 1e6:.1f} M evaluations/s")
    one, two = (run(workers, max_time=seconds)[0] for workers in (1, 2))
    print(f"against the clock, two workers do {two / one:.2f} times the work of one")
    one, two = (run(workers, max_evaluations=one)[1] for workers in [1, 2])
    print(f"on a work budget, two workers are {one / two:.2f} times as fast as one")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
