"""Every argument of the public functions, by name. A record has its own table instead."""

from batchrisk.theory.composed import parameters as composed
from batchrisk.theory.moreau import parameters as moreau

# A name that both papers use has the batch paper's meaning here. The order is that of the factors
# in a printed product.
PARAMETERS = {parameter.name: parameter for parameter in composed.TABLE}
PARAMETERS |= {entry.name: entry for entry in moreau.TABLE if entry.name not in PARAMETERS}
