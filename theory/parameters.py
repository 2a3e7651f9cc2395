"""Every argument, by name. Each paper has its own table, and no name has two meanings."""

from batchrisk.theory.batch import parameters as batch
from batchrisk.theory.moreau import parameters as moreau

_TABLES = (batch.TABLE, moreau.TABLE)

# The order here is the order of arguments, of domains, and of factors in a printed product.
PARAMETERS = {parameter.name: parameter for table in _TABLES for parameter in table}
