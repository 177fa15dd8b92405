"""From a fitted head to a scoring rule with thresholds, set on scores of files that were held out."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from seamlight.adaptation.fitting import Fit
from seamlight.adaptation.table import Role, Table
from seamlight.analysis.outcomes import FALSE_ALARM_RATE
from seamlight.analysis.thresholds import FEWEST_GENUINE, MISS_RATE, thresholds_from
from seamlight.core.arrays import Floats, Indices
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.models.card import Thresholds
from seamlight.models.detector import Detector
from seamlight.models.zone_head import with_parents_vote

_NEW_ALARMS = FALSE_ALARM_RATE / 2  # the head's share; the parent has the rest
_BY_CHANCE = 0.04
_MARGIN = 0.3  # log-odds, for the luck of which files were held out, and for footage of other kinds


@dataclass(frozen=True)
class Proposal:
    """gain × the head + parent_weight × the parent + bias, with the parent's vote above `vote`."""

    fit: Fit
    gain: float
    parent_weight: float
    bias: float
    vote: float
    held_out: Floats  # each face's log-odds under this rule
    thresholds: Thresholds

    def add_to(self, network: Detector, pixels: int) -> None:
        weights, centre = torch.from_numpy(self.fit.weights * self.gain), torch.from_numpy(self.fit.centre)
        network.add_head(pixels).assign(weights, centre, self.bias, self.parent_weight, self.vote)


def propose(table: Table, fit: Fit, trust: float, parents: Thresholds) -> Proposal:
    """`trust` is the weight of the head, where the parent's is 1 and both have a spread of about 1."""
    parent, unknown, genuine = table.faces.log_odds, fit.known.unknown, fit.known.genuine
    in_folder, upper = np.isin(table.row_of_face, unknown), to_log_odds(parents.upper)
    parent_weight = 1 / float(parent[in_folder].std() + 1e-6)
    mixed = trust * fit.held_out + parent_weight * parent
    scale = 1 / float(mixed[in_folder].std() + 1e-6)
    referenced = len(genuine) >= FEWEST_GENUINE
    calm = table.peaks(parent) < upper
    copies = table.of(Role.COPY)
    if referenced:
        limits = [(genuine, _NEW_ALARMS), (copies[np.isin(table.origins[copies], genuine)], FALSE_ALARM_RATE)]
    else:
        limits = [(np.concatenate([unknown, genuine]), 0.0), (copies, FALSE_ALARM_RATE)]
    # Where the parent flags nearly everything, little is left to go by, and the middle of the folder is the floor.
    floor = [] if referenced else [float(np.median(mixed[in_folder]))]
    bars = [passed_by(table.peaks(mixed)[rows[calm[rows]]], share) for rows, share in limits if calm[rows].any()]
    strangers = unlike_the_genuine(fit) if referenced else unknown[:0]
    if len(peaks := table.peaks(mixed)[strangers[calm[strangers]]]):
        bars.append(float(peaks.max() + peaks.std() / 2))  # a few dozen files do not show the whole tail
    bar = max(bars + floor, default=float(mixed.max()))
    if len(quiet := unknown[calm[unknown]]):
        # The folder itself will be scored again, and having been learned from must not get more of it flagged.
        learned = table.peaks(trust * fit.learned + parent_weight * parent)[quiet]
        bar = max(bar, float(np.quantile(learned, np.mean(table.peaks(mixed)[quiet] <= bar), method="inverted_cdf")))
    bias = upper - scale * bar - _MARGIN
    # Some frames of a flagged video lie below the threshold, and pulling those down would cost it its flag.
    vote = upper - float((parent - table.means(parent)[table.row_of_face])[in_folder].std())
    log_odds = with_parents_vote(torch.from_numpy(mixed * scale + bias), torch.from_numpy(parent), vote).numpy()
    thresholds = _thresholds(table, fit, log_odds, parents)
    return Proposal(fit, trust * scale, parent_weight * scale, bias, vote, log_odds, thresholds)


def unlike_the_genuine(fit: Fit) -> Indices:
    """The folder's files whose surroundings set them apart from the genuine footage, if there are more than by chance.

    They come from a camera or a site that it lacks, so nothing shows what is normal for them.
    """
    unknown, genuine = fit.known.unknown, fit.known.genuine
    rows = np.concatenate([unknown, genuine])
    kernel = fit.control[np.ix_(rows, rows)]
    means = np.where(np.isin(rows, unknown), 1 / len(unknown), -1 / len(genuine))
    guesses = kernel @ means - kernel.diagonal() * means  # along the difference of the two means, each file left out
    apart = unknown[guesses[: len(unknown)] > passed_by(guesses[len(unknown) :], _BY_CHANCE)]
    return apart if len(apart) > 3 * _BY_CHANCE * len(unknown) else apart[:0]


def starting_points(table: Table, genuine: Indices, parents: Thresholds) -> list[Thresholds]:
    """If the parent flags too much of the genuine footage, a threshold that does not is tried first."""
    scores = table.means(table.faces.log_odds)[genuine]
    if len(genuine) < FEWEST_GENUINE or _alarms(scores, parents) <= FALSE_ALARM_RATE * len(genuine):
        return [parents]
    return [replace(parents, upper=_fitted(scores).upper), parents]


def passed_by(values: Floats, share: float) -> float:
    """The value that, on average, at most this share of new values will pass; with too few to tell, the highest."""
    return float(np.sort(values)[-max(1, math.floor(share * (len(values) + 1)))])


def _thresholds(table: Table, fit: Fit, log_odds: Floats, parents: Thresholds) -> Thresholds:
    unknown, genuine = fit.known.unknown, fit.known.genuine
    before, after = table.means(table.faces.log_odds), table.means(log_odds)
    cleared = float(np.mean(before[unknown] < to_log_odds(parents.lower)))
    as_before = float(np.quantile(after[unknown], cleared)) - 0.01
    lower = min(parents.upper, to_score(min(as_before, -passed_by(-after[table.of(Role.BLEND)], MISS_RATE))))
    if len(genuine) < FEWEST_GENUINE:
        basis = f"{len(unknown)} held-out files of unknown origin, so as to flag the same share of them as its parent"
        return replace(parents, lower=lower, basis=basis, validated=False)
    alarms = _alarms(after[genuine], parents)
    basis = f"{len(genuine)} held-out genuine files, of which it flags {alarms}, and blends of them"
    spread = max(_fitted(after[genuine]).spread, parents.spread)
    # These files set the bias, and only their largest faces were scored: they cannot also vouch for the result.
    return Thresholds(lower, parents.upper, spread, basis, validated=False)


def _alarms(genuine: Floats, limits: Thresholds) -> int:
    return int(np.sum(genuine >= to_log_odds(limits.upper)))


def _fitted(genuine: Floats) -> Thresholds:
    return thresholds_from([to_score(value) for value in genuine.tolist()], [], "", validated=True)
