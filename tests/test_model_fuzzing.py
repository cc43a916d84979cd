"""A mangled model file is refused with a ValueError, or gives a model that works."""

import json
import os
import random
from contextlib import suppress

import numpy as np
from eqsift import load
from fitted import fitted

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**70,
    10**400,
    1.5,
    float("nan"),
    "",
    "pi",
    "\ud800",
    "a\0",
    [],
    [[]],
    {},
    {"": 1},
]
ODD_BYTES = [b"", b'"', b"\\", b"[", b"{", b"-", b"e999", b"(", b"**", b"\xff", b"\0", b"9" * 5000]


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def mangled(text, rng):
    document = json.loads(text)
    places = list(slots(document))
    parent, key = rng.choice(places)
    match rng.randrange(5):
        case 0:
            parent[key] = rng.choice(ODD_VALUES)
        case 1:
            del parent[key]
        case 2 if isinstance(parent, dict):
            parent[rng.choice([value for value in ODD_VALUES if isinstance(value, str)])] = parent.pop(key)
        case 3:
            other, place = rng.choice(places)
            parent[key] = json.loads(json.dumps(other[place]))
        case _:
            at = rng.randrange(len(text))
            return text[:at] + rng.choice(ODD_BYTES) + text[at + rng.randrange(3) :]
    return json.dumps(document).encode()


def test_a_mangled_model_is_refused_or_works(tmp_path):
    path, rng = tmp_path / "model.json", random.Random(0)
    fitted().save(path)
    document = json.loads(path.read_bytes())
    text = json.dumps(
        {**document, "front": document["front"][:3], "pick": 1, "history": document["history"][:1]}
    )
    assert "account" in document["front"][1]
    cases, refusals = int(os.environ.get("FUZZ_CASES", 1500)), 0
    for _ in range(cases):
        path.write_bytes(mangled(text.encode(), rng))
        try:
            model = load(path)
        except ValueError as error:
            assert "model.json" in str(error)
            refusals += 1
        else:
            assert model.predict(np.ones((2, model.n_features_in_))).shape == (2,), path.read_bytes()
            assert model.formula_.rounded() in repr(model.front_)
            if model.accounts_:
                assert repr(model.account_).startswith(model.form_)
                assert len(model.cautions_) <= 3
            with suppress(ValueError), np.errstate(all="ignore"):
                assert np.shape(model.predict_interval(np.ones((2, model.n_features_in_)))) == (2, 2)
    assert 0 < refusals < cases


def test_a_name_that_is_not_valid_unicode_still_predicts(tmp_path):
    path = tmp_path / "model.json"
    fitted().save(path)
    path.write_bytes(path.read_bytes().replace(b'"lambda":', b'"\\ud800":'))
    assert np.array_equal(load(path).predict(np.ones((1, 4))), fitted().predict(np.ones((1, 4))))
