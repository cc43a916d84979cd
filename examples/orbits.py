"""Kepler's third law, with Newton's mass term, from the orbits of 8 planets and 20 moons.

orbits.csv holds commonly tabulated measurements, rounded: the mass of the central body in kg, the mean
distance from it in km, and the period in days.
"""

from math import pi
from pathlib import Path

import eqsift

orbits = eqsift.read_table(
    Path(__file__).with_name("orbits.csv"), columns=["central_mass", "distance", "period"]
)
X, period = orbits.split("period")

model = eqsift.SymbolicRegressor(random_state=0).fit(X, period)

print(model.front_)
print(f"\nperiod = {model.formula_.rounded()}")
print(f"{model.n_candidates_:,} candidates in {model.fit_time_:.1f} s")

# Newton's form of the law is period = 2π sqrt(distance³ / (G mass)), so one prediction gives G.
days = model.predict({"central_mass": [1e27], "distance": [1e6]})[0]
G = 4 * pi**2 * 1e9**3 / (1e27 * (86400 * days) ** 2)
print(f"\nIt implies G = {G:.3e}; the accepted value is 6.674e-11.")
