# Each public name, once. Type checkers read this file, and so does the lazy loader.

from . import estimators as estimators
from . import moreau as moreau
from . import symbols as symbols
from ._advice import BatchAdvice as BatchAdvice
from ._advice import batch_advice as batch_advice
from ._batch_rule import batch_rule_risk as batch_rule_risk
from ._bias_path import BiasPath as BiasPath
from ._bias_path import bias_path as bias_path
from ._check_formula import FormulaCheck as FormulaCheck
from ._check_formula import check_formula as check_formula
from ._compare import Comparison as Comparison
from ._compare import compare as compare
from ._compression import Compression as Compression
from ._compression import compression as compression
from ._derivation import Derivation as Derivation
from ._derivation import DerivationCheck as DerivationCheck
from ._derivation import Step as Step
from ._derivation import derive as derive
from ._estimate import estimate as estimate
from ._figures import Plot as Plot
from ._figures import figure as figure
from ._formula import Formula as Formula
from ._formula import formula as formula
from ._formula import formulas as formulas
from ._optimal import OptimalBatchSize as OptimalBatchSize
from ._optimal import optimal_batch_size as optimal_batch_size
from ._optimise import Optimum as Optimum
from ._optimise import optimise as optimise
from ._prediction import prediction_risk as prediction_risk
from ._regressor import BatchMinNormRegressor as BatchMinNormRegressor
from ._risk import RiskReport as RiskReport
from ._risk import risk as risk
from ._risk import risk_report as risk_report
from ._simulate import Simulation as Simulation
from ._simulate import simulate as simulate
from ._summaries import Summaries as Summaries
from ._summaries import SummaryStream as SummaryStream
from ._summaries import merge_summaries as merge_summaries
from ._summaries import summarise as summarise
from ._sweep import Sweep as Sweep
from ._sweep import sweep as sweep
from ._working import Working as Working
from .numerics.estimators.stages import NoFormula as NoFormula

__version__: str
