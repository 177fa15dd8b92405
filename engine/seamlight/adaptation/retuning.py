"""DomainForensics on the network's own weights, ahead of the head. It is kept only if held-out files bear it out."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from seamlight.adaptation.checks import no_worse
from seamlight.adaptation.intake import UsableFile
from seamlight.adaptation.plan import Plan
from seamlight.adaptation.table import Role, Table
from seamlight.analysis.thresholds import FEWEST_GENUINE, thresholds_from
from seamlight.core.arrays import Indices
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.datasets.portraits import Portrait
from seamlight.errors import SeamlightError
from seamlight.models.card import Check, Thresholds
from seamlight.training.recipes import Recipe, read_recipe

NAME = "Tuning the network's weights"


def recipe_for(plan: Plan) -> Recipe | None:
    """The network and its crop are the parent's, whatever the recipe says."""
    if not plan.recipe and not (plan.thorough and plan.source):
        return None
    recipe, crop = read_recipe(plan.recipe or "thorough"), plan.parent.card.crop
    if recipe.method != "domainforensics":
        raise SeamlightError(f'{plan.recipe}: adapting needs a recipe with method = "domainforensics"')
    return msgspec.structs.replace(recipe, pixels=crop.pixels, margin=crop.margin)


def is_held_out(file: UsableFile) -> bool:
    """A quarter of all files."""
    return file.sha256[-1] in "0123"


def taught(files: Sequence[UsableFile]) -> list[Portrait]:
    return [portrait for file in files if not is_held_out(file) for portrait in file.portraits]


def judge(before: Table, after: Table, parents: Thresholds, held: Indices) -> tuple[Thresholds, Check]:
    """`held` are the rows that tuning never saw."""
    old, new = (table.means(table.faces.log_odds) for table in (before, after))
    unknown, genuine = np.intersect1d(before.of(Role.UNKNOWN), held), before.of(Role.GENUINE)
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
