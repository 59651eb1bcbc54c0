"""From the Laplace approximation to plain arrays."""

import numpy as np

from rangecast.sdm.forms.basis import BasisModel
from rangecast.sdm.integrated import form
from rangecast.sdm.integrated.cells import PAIRS, cell_nodes
from rangecast.sdm.integrated.laplace import Laplace, Point
from rangecast.sdm.integrated.sources import Source
from rangecast.sdm.linear.expansions import places_of

# From the intercept that says most about the species' presence to the one that says least.
_PREFERRED = (form.CLOGLOG, form.LOGIT, form.COUNT, form.TRUNCATED_COUNT, form.IDENTITY)


def _kind(source: Source) -> int:
    return {
        "presence_only": form.INTENSITY,
        "presence_absence": form.LOGIT if source.logit else form.CLOGLOG,
        "counts": form.TRUNCATED_COUNT if source.truncated else form.COUNT,
        "continuous": form.IDENTITY,
    }[source.kind]


def _reference(sources: list[Source]) -> int:
    ranks = [(*_PREFERRED, form.INTENSITY).index(_kind(source)) for source in sources]
    return min(range(len(sources)), key=lambda at: (ranks[at], -sources[at].observed.sum()))


def joint_of(laplace: Laplace, point: Point) -> form.Joint:
    design, lattice, latent = laplace.design, laplace.lattice, laplace.latent
    # A field's many nodes set the mode well apart from the mean. Without one, this is a GLM.
    mean = point.mode + point.skew * bool(laplace.fields)
    coefficients = mean[: latent.fixed].copy()
    coefficients[: len(design.crude)] += design.crude

    terms = list(dict.fromkeys(term for part in design.expansions for term in part.terms))
    mapping = np.zeros((len(terms), latent.fixed))
    for part, place in zip(design.expansions, places_of(design.expansions), strict=True):
        mapping[[terms.index(term) for term in part.terms], place] = part.mapping
    basis = BasisModel.of(terms, np.ones(len(terms)), design.matrix[:, :-2])

    count = len(lattice.inner)
    scales, nodes = np.array([[1.0, 0.0]] * 2), np.zeros((2, count))
    leaning, covariances = np.zeros((count, latent.fixed)), np.zeros((len(PAIRS[0]), count))
    for at, label in enumerate(laplace.fields):
        own, which = lattice.inner * latent.fields + at, int(label != "Field")
        scales[which], nodes[which] = laplace.scales(point.logs)[at], mean[latent.fixed + own]
        if not which:
            first = np.arange(count).reshape(lattice.shape)[:-1, :-1].ravel()
            around = own[cell_nodes(first, lattice.shape)]
            slots = latent.slot(around[PAIRS[0]], around[PAIRS[1]])
            leaning[:], covariances[:, first] = (
                point.curvature.leaning[own],
                point.curvature.band[slots],
            )

    reference = _reference(design.sources)
    source = design.sources[reference]
    joint = form.Joint(
        *(basis.starts, basis.codes, basis.shapes, basis.feature_range),
        mapping=mapping,
        coefficients=coefficients,
        root=point.curvature.root,
        owners=design.column_owner.astype(np.int32),
        kinds=np.array([(_kind(one), one.bias_field) for one in design.sources], np.int32),
        spreads=laplace.spreads(point.logs),
        reference=np.array([reference], np.int32),
        log_area=np.log([np.median(source.exposure)]),
        grid=np.append(lattice.origin, lattice.step),
        scales=scales,
        nodes=nodes.reshape(2, *lattice.shape),
        leaning=leaning,
        covariances=covariances,
    )
    if not joint.relative:
        return joint
    # This intercept counts records, not the species, so the scale must not depend on it.
    intensity = np.exp(joint.linear(source.matrix).clip(-200, 200))
    return joint.with_area(np.log(2) / np.average(intensity, weights=source.exposure))
