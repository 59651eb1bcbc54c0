"""The registry of learners, and of the forms that they are stored in once fitted."""

from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.forms.posterior import Posterior
from rangecast.sdm.forms.quadratic import Quadratic
from rangecast.sdm.forms.radial import RadialKernel
from rangecast.sdm.forms.surfaces import Surface
from rangecast.sdm.forms.trees import TreeEnsemble
from rangecast.sdm.integrated.form import Joint
from rangecast.sdm.learners.bart import BayesianTrees
from rangecast.sdm.learners.base import Fitted, Learner
from rangecast.sdm.learners.bioclim import Bioclim, Envelope
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.learners.forests import DecisionTree, ExtraTrees, RandomForest
from rangecast.sdm.learners.gam import Gam
from rangecast.sdm.learners.glm import Glm
from rangecast.sdm.learners.light_gbm import LightGbm
from rangecast.sdm.learners.mars import Mars
from rangecast.sdm.learners.maxent import Maxent
from rangecast.sdm.learners.naive_bayes import NaiveBayes
from rangecast.sdm.learners.nearest_neighbours import NearestNeighbours, Neighbours
from rangecast.sdm.learners.neural_network import Network, NeuralNetwork
from rangecast.sdm.learners.penalised_glm import PenalisedGlm
from rangecast.sdm.learners.svm import SupportVectorMachine

LEARNERS: tuple[type[Learner], ...] = (
    BoostedTrees,
    LightGbm,
    RandomForest,
    ExtraTrees,
    DecisionTree,
    BayesianTrees,
    SupportVectorMachine,
    NeuralNetwork,
    NearestNeighbours,
    NaiveBayes,
    Bioclim,
    Glm,
    PenalisedGlm,
    Gam,
    Mars,
    Maxent,
)
_FORMS: tuple[type[Fitted], ...] = (
    TreeEnsemble,
    BasisModel,
    RadialKernel,
    Quadratic,
    Posterior,
    Envelope,
    Neighbours,
    Network,
    Surface,
    Joint,
)
FAMILIES = {form.family: form for form in _FORMS}
