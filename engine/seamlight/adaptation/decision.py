"""Choosing the boldest head that passes every check, or none."""

from itertools import product
from typing import NamedTuple

import numpy as np

from seamlight.adaptation import checks
from seamlight.adaptation.fitting import cross_fit, knowledge_of
from seamlight.adaptation.proposal import Proposal, propose, starting_points
from seamlight.adaptation.table import Role, Table
from seamlight.core.log_odds import to_log_odds
from seamlight.core.progress import OnProgress, ignore
from seamlight.models.card import Check, Thresholds

# The head's weight against the parent's grows with the examples, up to this.
_MOST_TRUST = 4.0
_EXAMPLES_FOR_HALF = 50
_ROLLBACKS = (1, 0.7, 0.5, 0.35, 0.25)


class Decision(NamedTuple):
    proposal: Proposal | None
    checks: tuple[Check, ...]  # without a proposal, the last is the one that failed


def decide(table: Table, parents: Thresholds, on_progress: OnProgress = ignore) -> Decision:
    if len(table.of(Role.GENUINE)) < checks.FEWEST_EXAMPLES:
        return _attempt(table, parents, False, on_progress)
    decision = _attempt(table, parents, True, on_progress)
    if decision.checks[0].passed:
        return decision
    alone = _attempt(table, parents, False, on_progress)
    return Decision(alone.proposal, (decision.checks[0], *alone.checks))


def _attempt(table: Table, parents: Thresholds, with_genuine: bool, on_progress: OnProgress) -> Decision:
    known, parent = knowledge_of(table, with_genuine), table.faces.log_odds
    examples = checks.examples_in(table, known, parent)
    # With nothing to set a file against, further rounds only drift towards pose and identity.
    distil = with_genuine or examples >= checks.FEWEST_EXAMPLES
    fit = cross_fit(table, known, distil, on_progress)
    tagged = 2 * min(len(table.known(altered)) for altered in (False, True))
    examples = max(examples, checks.examples_in(table, known, fit.held_out), tagged)
    flagged = table.means(parent)[known.unknown] >= to_log_odds(parents.upper)
    divided, alike = (checks.plainly_divided(table.means(s)[known.unknown], flagged) for s in (parent, fit.held_out))
    if divided and not distil:
        examples = max(examples, min(int(flagged.sum()), checks.FEWEST_EXAMPLES))
    trust = _MOST_TRUST * examples / (examples + _EXAMPLES_FOR_HALF)
    done = [checks.same_kind(table, fit)] if with_genuine else []
    done += [checks.something_to_learn(examples, known, int(flagged.sum())), checks.in_the_face(table, fit)]
    holds = checks.divides_as_its_parent() if divided and alike else checks.borne_out_by_tags(table, fit)
    done.append(holds or checks.better_than_chance(table, fit))
    if not all(check.passed for check in done):
        return _refusal(done)
    for rollback, limits in product(_ROLLBACKS, starting_points(table, known.genuine, parents)):
        proposal = propose(table, fit, trust * rollback, limits)
        results = checks.no_worse(table, proposal.held_out, (parents, proposal.thresholds), np.arange(len(table.roles)))
        results += [checks.better_than_its_parent(table, proposal.held_out)] if with_genuine else []
        if all(check.passed for check in results):
            return Decision(proposal, (*done, *results))
    return _refusal(done + results)


def _refusal(results: list[Check]) -> Decision:
    return Decision(None, tuple(results[: [check.passed for check in results].index(False) + 1]))
