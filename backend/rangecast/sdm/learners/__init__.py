"""The registry of learners, and of the forms that they are stored in once fitted."""

from rangecast.sdm.basis import BasisModel
from rangecast.sdm.learners.base import Fitted, Learner
from rangecast.sdm.learners.brt import BoostedTrees
from rangecast.sdm.trees import TreeEnsemble

LEARNERS: tuple[type[Learner], ...] = (BoostedTrees,)
_FORMS: tuple[type[Fitted], ...] = (
    TreeEnsemble,
    BasisModel,
)
FAMILIES = {form.family: form for form in _FORMS}
