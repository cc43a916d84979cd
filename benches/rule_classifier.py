"""RuleClassifier against decision trees with as many conditions.

The arguments are CSV files, each with a header, and its class in the last column.
"""

import sys
import time
from pathlib import Path

import numpy as np
from eqsift import RuleClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

FOLDS = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)

for path in map(Path, sys.argv[1:]):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X, y, folds = table[:, :-1], table[:, -1], []
    for seed, (train, test) in enumerate(FOLDS.split(X, y)):
        began = time.process_time()
        rules = RuleClassifier(random_state=seed).fit(X[train], y[train])
        seconds, size = time.process_time() - began, rules.rules_.size
        # A tree with n splits has n + 1 leaves.
        trees = [
            DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
            for leaves in (max(size, 1) + 1, None)
        ]
        models = [rules, *(tree.fit(X[train], y[train]) for tree in trees)]
        folds.append([size, seconds, *(100 * model.score(X[test], y[test]) for model in models)])
    means, spreads = np.mean(folds, axis=0), np.std(folds, axis=0, ddof=1)
    names = ["conditions", "seconds", "rules", "equal tree", "full tree"]
    print(path.stem, *(f"{n} {m:.2f} ± {s:.2f};" for n, m, s in zip(names, means, spreads, strict=True)))
