"""From a run's evidence to a verdict for each use."""

from collections.abc import Sequence

from rangecast.errors import counted
from rangecast.workflow.fitness.evidence import Evidence
from rangecast.workflow.fitness.rules import RULES
from rangecast.workflow.fitness.verdicts import USES, VERDICTS, Finding, Fitness, Use, UseVerdict

BASIS = (
    "These verdicts follow Rangecast's own rules of thumb, which are no published standard. "
    "Someone who knows the species should review them."
)
CANNOT_SHOW = (
    "A missing variable. Soil, prey, competitors or land use may decide where the species lives, "
    "and the model knows only its layers.",
    "The wrong extent. Too large an area raises every score, and too small a one cuts off "
    "conditions that the species tolerates.",
    "Errors that the training and test records share, such as misidentified or overlooked "
    "individuals, or searching only near roads.",
    "Whether suitable land is occupied, can be reached, or holds a lasting population.",
    "Whether today's relationships will hold at another time. Each projection also has its own "
    "extrapolated share.",
)
_MOST_NAMED = 2


def judge(evidence: Sequence[Evidence]) -> Fitness:
    by_rule = {one.rule: one for one in evidence}
    findings = [_finding(by_rule[name]) for name in RULES if name in by_rule]
    fitness = Fitness(uses=[], findings=findings, cannot_show=list(CANNOT_SHOW), basis=BASIS)
    fitness.uses = [_verdict(use, fitness.against(use)) for use in USES]
    return fitness


def _finding(evidence: Evidence) -> Finding:
    rule = RULES[evidence.rule]
    allows = rule.allows(evidence.value)
    remedy = evidence.remedy or rule.remedy
    return Finding(
        rule=evidence.rule,
        title=rule.title,
        value=evidence.value,
        says=evidence.says,
        remedy=None if set(allows.values()) == {"suitable"} else remedy,
        allows=allows,
    )


def _verdict(use: Use, against: list[Finding]) -> UseVerdict:
    verdict = against[0].allows[use] if against else "suitable"
    deciding = [one for one in against if one.allows[use] == verdict]
    # What was found wrong matters more than what is unknown.
    deciding.sort(key=lambda one: one.value is None)
    faults = [
        f"{one.title[0].lower()}{one.title[1:]} unknown"
        if one.value is None
        else RULES[one.rule].fault
        for one in deciding[:_MOST_NAMED]
    ]
    more = len(against) - len(faults)
    further = f", and {counted(more, 'other reason')}" * (more > 0)
    because = ", ".join(faults) + further or "passes every check for this use"
    return UseVerdict(
        use=use,
        label=USES[use],
        verdict=verdict,
        verdict_label=VERDICTS[verdict],
        because=because[0].upper() + because[1:],
    )
