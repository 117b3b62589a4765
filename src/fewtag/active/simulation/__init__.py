"""The labelling loop, with gold labels as the oracle."""

from fewtag.active.simulation.curves import Curves, Point, Run
from fewtag.active.simulation.loop import Simulation, equal_rounds

__all__ = ["Curves", "Point", "Run", "Simulation", "equal_rounds"]
