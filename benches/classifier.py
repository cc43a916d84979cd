"""SymbolicClassifier against logistic regression on standardised columns, by stratified cross-validation.

The arguments are CSV files, each with a header, and its class in the last column. Size counts the places
where a column stands in the formulas.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from eqsift import SymbolicClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--evaluations", type=float, default=100e6)
parser.add_argument("--repeats", type=int, default=1)
args = parser.parse_args()

for path in args.files:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X, y, folds = table[:, :-1], table[:, -1], []
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=args.repeats, random_state=0).split(X, y)
    for seed, (train, test) in enumerate(splits):
        began = time.process_time()
        ours = SymbolicClassifier(random_state=seed, max_evaluations=args.evaluations).fit(X[train], y[train])
        seconds = time.process_time() - began
        linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X[train], y[train])
        size = sum(node.op == "input" for formula in ours.formulas_ for node in formula.nodes())
        scores = [100 * model.score(X[test], y[test]) for model in (ours, linear)]
        folds.append([*scores, size, linear[-1].coef_.size, seconds])
    accuracy, rival, size, rival_size, seconds = np.mean(folds, axis=0)
    print(
        f"{path.stem:20} {accuracy:.1f}% at size {size:.1f} in {seconds:.1f} s of CPU;"
        f" logistic regression {rival:.1f}% at size {rival_size:.0f}",
        flush=True,
    )
