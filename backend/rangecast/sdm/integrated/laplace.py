"""The Laplace approximation to the hyperparameters' posterior, and its gradient."""

from dataclasses import dataclass

import numpy as np

from rangecast.arrays import Floats
from rangecast.sdm.integrated.design import Design
from rangecast.sdm.integrated.latent import Curvature, Latent
from rangecast.sdm.integrated.lattice import Lattice
from rangecast.sdm.integrated.likelihoods import likelihood
from rangecast.sdm.integrated.priors import Hyperparameter
from rangecast.sdm.integrated.settings import Integration
from rangecast.sdm.integrated.sources import Study
from rangecast.sdm.linear.families import Local
from rangecast.sdm.linear.splines import Spline

_MOST_STEPS, _MOST_HALVINGS = 100, 40
_NUDGE = 1e-4
# The slopes of the logarithms of a field's three multipliers, in log range and in log SD.
_POWERS = np.array([[-2, 0, 2], [-2, -2, -2]])


@dataclass(frozen=True)
class Point:
    """The approximation at one value of the hyperparameters' logarithms."""

    logs: Floats
    value: float
    gradient: Floats
    mode: Floats
    skew: Floats
    """The latent vector's mean less its mode, to first order."""
    curvature: Curvature


class Laplace:
    """The hyperparameters are each field's range and SD, the smooths' SDs, and the spreads."""

    def __init__(self, design: Design, study: Study, settings: Integration, ridge: float) -> None:
        self.design, self.ridge, sources = design, ridge / design.unit**2, design.sources
        wanted = {
            "Field": [settings.field] * len(sources),
            "Bias field": [source.bias_field for source in sources],
        }
        self.fields = {label: seen for label, seen in wanted.items() if any(seen)}
        step = settings.resolution_km if self.fields else study.diagonal
        self.lattice = Lattice(study.bounds, step, len(self.fields))
        seen_by = np.array(list(self.fields.values()), float).reshape(-1, len(sources))
        self.latent = Latent(design, self.lattice, seen_by)

        self.hyperparameters: list[Hyperparameter] = []
        add, short = self.hyperparameters.append, settings.range_km or study.diagonal / 20
        for label in self.fields:
            guess = study.diagonal / 5
            add(Hyperparameter.range(f"{label} range (km)", short, settings.range_chance, guess))
            add(Hyperparameter.sd(f"{label} SD", settings.sd * design.unit, settings.sd_chance))
        self._smooths: dict[int, tuple[slice, Floats]] = {}
        for effect, place in zip(design.effects, design.places, strict=True):
            if isinstance(effect.expansion, Spline) and effect.expansion.size > 1:
                bends = slice(place.start + 1, place.stop), effect.expansion.roughness[1:]
                self._smooths[len(self.hyperparameters)] = bends
                add(Hyperparameter.sd(f"Bending of {effect.label}", 2 * design.unit))
        self._spreads: dict[int, int] = {}
        shared = bool(self.fields) or len(sources) > 1
        for at, source in enumerate(sources):
            dispersed = shared if source.overdispersed is None else source.overdispersed
            if source.kind == "continuous" or (source.kind == "counts" and dispersed):
                self._spreads[at] = len(self.hyperparameters)
                what = "Overdispersion" if source.kind == "counts" else "Residual SD"
                add(Hyperparameter.sd(f"{what} of {source.name}", 2 * design.unit))

    def spreads(self, logs: Floats) -> Floats:
        """One for each source, or 0."""
        spreads = np.zeros(len(self.design.sources))
        spreads[list(self._spreads)] = np.exp(logs[list(self._spreads.values())])
        return spreads

    def scales(self, logs: Floats) -> Floats:
        """Fields × (range, SD)."""
        return np.exp(logs[: 2 * len(self.fields)]).reshape(-1, 2)

    def _local(self, linear: Floats, spreads: Floats) -> Floats:
        """The rows' weighted deviance, score and information."""
        design = self.design
        each = zip(design.sources, design.rows, spreads, strict=True)
        parts = [np.array(likelihood(one, linear[rows], spread)) for one, rows, spread in each]
        return np.asarray(np.hstack(parts) * design.weight)

    def _mode(
        self, mode: Floats, spreads: Floats, ridge: Floats, multipliers: Floats
    ) -> tuple[Floats, float, Curvature]:
        """Newton's method, halving any step that does not help."""
        latent = self.latent

        def judged(vector: Floats) -> tuple[float, Floats, Floats]:
            local = Local(*self._local(latent.linear(vector) + self.design.offset, spreads))
            pull = latent.prior_times(ridge, multipliers, vector)
            loss = local.deviance.sum() + vector @ pull
            return loss, latent.gathered(local.score) - pull, local.information

        loss, slope, information = judged(mode)
        for _ in range(_MOST_STEPS):
            curvature = Curvature(latent, information, ridge, multipliers)
            step = curvature.solve(slope)
            if step @ slope < 1e-7:
                return mode + step, loss, curvature
            for _ in range(_MOST_HALVINGS):
                if (tried := judged(mode + step))[0] < loss:
                    break
                step = step / 2
            else:
                break
            mode, (loss, slope, information) = mode + step, tried
        return mode, loss, curvature

    def at(self, logs: Floats, near: Point | None = None) -> Point:
        latent, spreads, scales = self.latent, self.spreads(logs), self.scales(logs)
        ridge = np.full(latent.fixed, self.ridge)
        for index, (place, roughness) in self._smooths.items():
            ridge[place] = roughness * np.exp(-2 * logs[index])
        multipliers = np.ravel([self.lattice.multipliers(*scale) for scale in scales])
        start = near.mode if near else np.zeros(latent.fixed + latent.nodes)
        mode, loss, curvature = self._mode(start, spreads, ridge, multipliers)

        # The curvature moves with the mode, by the likelihood's third derivative.
        linear, variance = latent.linear(mode) + self.design.offset, curvature.row_variances
        third = self._local(linear + _NUDGE, spreads)[2] - self._local(linear - _NUDGE, spreads)[2]
        skew = -curvature.solve(latent.gathered(variance * third)) / (4 * _NUDGE)
        reflected = mode + 2 * skew

        priors = [one.log_prior(x) for one, x in zip(self.hyperparameters, logs, strict=True)]
        densities, gradient = np.reshape(priors, (-1, 2)).T
        value = densities.sum() + (np.log(ridge).sum() - loss - curvature.log_determinant) / 2
        nodes = slice(latent.fixed, None)
        squares = [reflected[nodes] @ (part @ mode[nodes]) for part in latent.parts]
        costs = (multipliers * (squares + curvature.traces())).reshape(-1, 3)
        for field, scale in enumerate(scales):
            determinant, slopes = self.lattice.log_determinant(*scale)
            value += determinant / 2
            gradient[2 * field : 2 * field + 2] += (slopes - _POWERS @ costs[field]) / 2
        for index, (place, _) in self._smooths.items():
            square = reflected[place] * mode[place] + (curvature.root[place] ** 2).sum(axis=1)
            gradient[index] += (ridge[place] * square - 1).sum()
        if self._spreads:
            up, down = (self._local(linear, spreads * np.exp(by)) for by in (_NUDGE, -_NUDGE))
            change = Local(*(up - down) / (2 * _NUDGE))
            by_row = change.score * latent.linear(skew)
            by_row -= (change.deviance + variance * change.information) / 2
            for at, index in self._spreads.items():
                gradient[index] += by_row[self.design.rows[at]].sum()
        return Point(logs, float(value), gradient, mode, skew, curvature)
