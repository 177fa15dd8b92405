"""DomainForensics on the network's own weights. It is kept only if held-out files bear it out."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

import msgspec
import numpy as np
import torch

from seamlight.adaptation.checks import no_worse
from seamlight.adaptation.plan import Plan
from seamlight.adaptation.source import Given
from seamlight.adaptation.table import Role, Table
from seamlight.analysis.thresholds import FEWEST_GENUINE, thresholds_from
from seamlight.core.arrays import Floats, Indices
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.errors import SeamlightError
from seamlight.evaluation.metrics import auc
from seamlight.faces.records import FaceInput
from seamlight.models.batching import as_batch
from seamlight.models.card import Check, Thresholds
from seamlight.models.detector import Detector
from seamlight.models.networks import own_state
from seamlight.training.recipes import Recipe, read_recipe

NAME = "Tuning the network's weights"
NOT_TRIED, UNPROMISING = (
    Check("Choice of method", True, f"Tuning the weights was not tried: {reason}.")
    for reason in ("it takes genuine footage, tags or a labelled set to judge it", "a check below rules it out")
)
_WEAKER_ADVERSARY = 0.2
_LEAST_LEAD = 0.01  # in AUC


def recipe_for(plan: Plan) -> Recipe:
    """The network and its crop are the parent's, whatever the recipe says."""
    recipe, crop = read_recipe(plan.recipe or "thorough"), plan.parent.card.crop
    if recipe.method != "domainforensics":
        raise SeamlightError(f'{plan.recipe}: adapting needs a recipe with method = "domainforensics"')
    return msgspec.structs.replace(recipe, pixels=crop.pixels, margin=crop.margin)


def suited(recipe: Recipe, plan: Plan, given: Given) -> Recipe | None:
    """None where tuning was not asked for, or was left to Seamlight and nothing could show that it helps."""
    if not plan.recipe and not (plan.thorough and (plan.source or given.held_out_classes())):
        return None
    if given.known_genuine:
        return recipe
    # The source is then the part of the folder without the forgery, and a strong adversary would erase its trace.
    weights = {name: _WEAKER_ADVERSARY * getattr(recipe.adaptation, name) for name in ("weight", "backward_weight")}
    return msgspec.structs.replace(recipe, adaptation=msgspec.structs.replace(recipe.adaptation, **weights))


@contextmanager
def held_to_its_parent(network: Detector, keep: float, faces: list[FaceInput]) -> Iterator[None]:
    """Training inside this leaves the network `keep` of the way from where it began (WiSE-FT).

    Its idea of a familiar face moves as the features of `faces` do, so that it goes on declining what it did.
    """

    @torch.no_grad()
    def embedded() -> torch.Tensor:
        return torch.cat([network.eval().outputs(as_batch([face], network.device)[0]).embedding for face in faces])

    start, before = deepcopy(own_state(network)), embedded()
    network.fixed_statistics = True
    yield
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            parameter.data.lerp_(start[name], 1 - keep)
    network.carry_novelty(before, embedded())


def judge(before: Table, after: Table, parents: Thresholds, held: Indices) -> tuple[Thresholds, Check]:
    """Whether it is safe. `held` are the rows that tuning never saw."""
    old, new = (table.means(table.faces.log_odds) for table in (before, after))
    unknown, genuine = (np.intersect1d(before.of(role), held) for role in (Role.UNKNOWN, Role.GENUINE))
    if not len(unknown):
        return parents, Check(NAME, False, "Rolled back: no file was held out to check it on.")
    lower, upper = (
        to_score(float(np.quantile(new[unknown], np.mean(old[unknown] < to_log_odds(limit)))) + margin)
        for limit, margin in ((parents.lower, -0.01), (parents.upper, 0.01))
    )
    basis = f"{len(unknown)} held-out files of unknown origin, so as to flag the same share of them as its parent"
    spread = parents.spread * float(new[unknown].std() / (old[unknown].std() + 1e-6))
    limits = Thresholds(lower, upper, min(spread, 100), basis, validated=False)
    if len(genuine) >= FEWEST_GENUINE:
        scores = [to_score(value) for value in new[genuine].tolist()]
        fitted = thresholds_from(scores, [], f"{len(genuine)} held-out genuine files", validated=False)
        limits = replace(fitted, lower=min(lower, fitted.upper))
    failed = [check for check in no_worse(before, after.faces.log_odds, (parents, limits), held) if not check.passed]
    if failed:
        return parents, Check(NAME, False, f"Rolled back. {failed[0].finding}")
    return limits, Check(NAME, True, f"It passed every check on {len(held)} held-out files and trial pictures.")


def contest(before: Table, tuned: Floats, ridge: Floats | None, classes: list[Indices]) -> Check:
    """Whether it beats its parent and the ridge head, if that was accepted. Each is given as the log-odds of the faces.

    `classes` are held-out rows: genuine ones, and others among which forgeries are expected. There may be none.
    """
    if not classes:
        finding = "Nothing shows whether it ranks the files better"
        return Check(NAME, True, f"{finding}.") if ridge is None else Check(NAME, False, f"Rolled back. {finding}.")
    rivals = {"the parent": before.faces.log_odds} | ({} if ridge is None else {"ridge self-training": ridge})
    new, *others = (auc(*(before.means(each)[rows] for rows in classes)) for each in (tuned, *rivals.values()))
    against = " and ".join(f"{100 * area:.0f} by {name}" for name, area in zip(rivals, others, strict=True))
    finding = f"AUC on {sum(map(len, classes))} held-out files: {100 * new:.0f}, against {against}."
    ahead = new >= max(others) + _LEAST_LEAD
    return Check(NAME, ahead, finding if ahead else f"Rolled back. {finding}")
