"""The symbols that users can name: those of both papers, and the batch paper's shorthands."""

from batchrisk.theory.batch.symbols import D, k, nu
from batchrisk.theory.core.symbols import symbols_for
from batchrisk.theory.parameters import PARAMETERS

SYMBOLS = symbols_for(PARAMETERS.values())
SHORTHANDS = {"nu": nu, "k": k, "D": D}
