"""Terms in words, for listings."""

from collections.abc import Sequence

from rangecast.sdm.forms.basis import STEP, Piece, Term
from rangecast.sdm.samples.features import Feature


def described(term: Term, features: Sequence[Feature]) -> str:
    """For powers, steps, ramps and hinges. A power's centring and scaling go unmentioned."""
    return " × ".join(_piece(piece, features[piece.feature].label) for piece in term) or "Intercept"


def _piece(piece: Piece, name: str) -> str:
    knot = f"{piece.origin:.6g}"
    if piece.kind == STEP:
        return f"{name} ≥ {knot}"
    if piece.ceiling == 1:
        return f"{name} from {knot} to {piece.origin + 1 / piece.scale:.6g}"
    if piece.floor == 0:
        return f"{name} {'above' if piece.scale > 0 else 'below'} {knot}"
    return name if piece.power == 1 else f"{name}^{piece.power}"
