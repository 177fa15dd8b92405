"""Choosing the boldest head that passes every check, or none."""

from itertools import product
from typing import NamedTuple

import numpy as np

from seamlight.adaptation import checks
from seamlight.adaptation.fitting import Fit, cross_fit, knowledge_of
from seamlight.adaptation.proposal import Proposal, propose, starting_points
from seamlight.adaptation.selftraining import Knowledge
from seamlight.adaptation.table import Role, Table
from seamlight.adaptation.weighting import pairs_are_alike, weight_of
from seamlight.core.log_odds import to_log_odds
from seamlight.core.progress import OnProgress, ignore
from seamlight.models.card import Check, Thresholds

_ROLLBACKS = (1, 0.7, 0.5, 0.35, 0.25)


class Decision(NamedTuple):
    proposal: Proposal | None
    checks: tuple[Check, ...]  # without a proposal, the last is the one that failed
    promising: bool = False  # the folder has something to teach, and its genuine footage can be trusted


def decide(table: Table, parents: Thresholds, on_progress: OnProgress = ignore) -> Decision:
    if len(table.of(Role.GENUINE)) < checks.FEWEST_EXAMPLES:
        return _attempt(table, parents, False, on_progress)
    decision = _attempt(table, parents, True, on_progress)
    if decision.checks[0].passed:
        return decision
    alone = _attempt(table, parents, False, on_progress)
    return Decision(alone.proposal, (decision.checks[0], *alone.checks))


def _attempt(table: Table, parents: Thresholds, with_genuine: bool, on_progress: OnProgress) -> Decision:
    fit = _fitted(table, knowledge_of(table, with_genuine), on_progress)
    if pairs_are_alike(table, fit):
        fit = _fitted(table, fit.known.with_innocent_pairs(), on_progress)
    known, parent = fit.known, table.faces.log_odds
    tagged = 2 * min(len(table.known(altered)) for altered in (False, True))
    examples = max(tagged, checks.examples_in(table, known, fit.held_out))
    flagged = table.means(parent)[known.unknown] >= to_log_odds(parents.upper)
    divided, alike = (checks.plainly_divided(table.means(s)[known.unknown], flagged) for s in (parent, fit.held_out))
    if divided and not with_genuine:
        examples = max(examples, min(int(flagged.sum()), checks.FEWEST_EXAMPLES))
    trace = None if with_genuine or examples >= checks.FEWEST_EXAMPLES else checks.shared_trace(table, fit, parents)
    if trace:
        examples = len(known.unknown) // 2
    trust = weight_of(table, fit, examples)
    done = [checks.same_kind(table, fit)] if with_genuine else []
    done += [trace or checks.something_to_learn(examples, known, int(flagged.sum())), checks.in_the_face(table, fit)]
    holds = checks.divides_as_its_parent() if divided and alike else checks.borne_out_by_tags(table, fit)
    done.append(holds or checks.better_than_chance(table, fit))
    if with_genuine and not holds and len(known.pairs) < checks.FEWEST_EXAMPLES:
        done.append(checks.responds_to_forgery(table, fit))
    if not all(check.passed for check in done):
        return _refusal(done)
    for rollback, limits in product(_ROLLBACKS, starting_points(table, known.genuine, parents)):
        proposal = propose(table, fit, trust * rollback, limits)
        results = checks.no_worse(table, proposal.held_out, (parents, proposal.thresholds), np.arange(len(table.roles)))
        results += [checks.better_than_its_parent(table, proposal.held_out)] if with_genuine else []
        if all(check.passed for check in results):
            return Decision(proposal, (*done, *results), promising=True)
    return _refusal(done + results)._replace(promising=True)


def _fitted(table: Table, known: Knowledge, on_progress: OnProgress) -> Fit:
    # With nothing to set a file against, further rounds only drift towards pose and identity.
    alone = not len(known.genuine) and checks.examples_in(table, known, table.faces.log_odds) < checks.FEWEST_EXAMPLES
    return cross_fit(table, known, not alone, on_progress)


def _refusal(results: list[Check]) -> Decision:
    return Decision(None, tuple(results[: [check.passed for check in results].index(False) + 1]))
