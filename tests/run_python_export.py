"""Run exported functions on one array library, with no eqsift: JSON in, JSON out."""

import importlib
import json
import sys

import numpy

library = sys.argv[1]
xp = importlib.import_module(library)


def slope(function, x):
    if library == "torch":
        x.requires_grad = True
        function(x, xp=xp).sum().backward()
        return x.grad
    jax = sys.modules["jax"]
    return jax.jit(jax.grad(lambda x: function(x, xp=xp).sum()))(x)


def run(source, columns):
    namespace = {}
    exec(source, namespace)
    function, arrays = namespace["formula"], [xp.asarray(numpy.array(column)) for column in columns]
    values = slope(function, *arrays) if "--slope" in sys.argv else function(*arrays, xp=xp)
    return numpy.asarray(values).tolist()


json.dump([run(*case) for case in json.load(sys.stdin)], sys.stdout)
