"""An adaptation's safety checks. None of them needs a label for any file in the folder, but they use those given."""

import numpy as np
from scipy.stats import mannwhitneyu, spearmanr, wilcoxon

from seamlight.adaptation.contrast import contrast_of
from seamlight.adaptation.fitting import Fit
from seamlight.adaptation.selftraining import Knowledge, left_out_predictions, self_train
from seamlight.adaptation.table import Role, Table
from seamlight.core.arrays import Floats, Indices
from seamlight.core.log_odds import to_log_odds
from seamlight.evaluation.metrics import auc
from seamlight.models.card import Check, Thresholds
from seamlight.training.features import standardised

FEWEST_EXAMPLES = 12
_CHANCE_PAIRS = 0.025  # of files have a look-alike in a folder of unrelated ones
_SURROUNDINGS_TELL = 0.9
FEWEST_PAIRS = 5
_LEAST_RISE = 0.75  # in the genuine files' spread; a head for sex gives about 0.5, and most for forgeries over 1
_LEAST_CONFIRMED = 0.4  # of the head's contrast
_MOST_AUC_LOST = 0.06  # the blends are of faces that the parent scores low, which flatters it by a few points
_MOST_CHANGE = 0.02
_PLAINLY_APART = 4.5  # standard deviations; a bell curve that is cut anywhere but far out gives about 3
_SMALLEST_PART = 0.1  # a long tail also looks apart, if it is cut far enough out
_LEAST_AGREEMENT = 0.1
_RIVALS, _MOST_THAT_BEAT_IT = 400, 4
_SIGNIFICANT = _MOST_THAT_BEAT_IT / _RIVALS
_MOST_UNEXPLAINED = 0.15  # genuine folders leave over a third, and between the two a head gains as often as it loses
_WIDER = 1.25  # than genuine files' scores
_MOST_PREDICTING, _DRAWS = 200, 3  # with more files than that, a genuine folder would leave less
_TO_LEARN = "Something to learn from"
_HOLDS = "It holds on files that it did not learn from"
_WHAT_HELPS = "Add genuine footage from the same cameras, or the originals of files that may be altered."


def examples_in(table: Table, known: Knowledge, scores: Floats) -> int:
    """About how many forgeries there are to learn from: look-alike pairs, or files that stand out from the genuine."""
    pairs = len(known.pairs) - _CHANCE_PAIRS * len(known.unknown)
    if len(known.genuine) < FEWEST_EXAMPLES or not (contrast := contrast_of(table, known, scores)).is_clear:
        return max(0, round(pairs))
    return round(max(pairs, 2 * max(contrast.head, contrast.parent) * len(known.unknown)))


def plainly_divided(scores: Floats, flagged: Indices) -> bool:
    """Whether the flagged files stand apart from the rest, and are not just the upper tail of one crowd."""
    if min(flagged.sum(), (~flagged).sum()) < max(2, _SMALLEST_PART * len(flagged)):
        return False
    high, low = scores[flagged], scores[~flagged]
    scatter = np.concatenate([high - high.mean(), low - low.mean()]).std()
    return bool(high.mean() - low.mean() > _PLAINLY_APART * scatter)


def shared_trace(table: Table, fit: Fit, parents: Thresholds) -> Check | None:
    """In place of `something_to_learn`, where there is nothing to set a file against.

    Among genuine faces the parent's score varies for many small reasons. A tool that made many files is one large one,
    so the scores spread wider, and the other files' faces predict each far better than their surroundings do.
    """
    rng, parent, errors = np.random.default_rng(0), table.means(table.faces.log_odds), []
    if parent[fit.known.unknown].std() < _WIDER * parents.spread:
        return None
    for _ in range(_DRAWS):
        rows = rng.permutation(fit.known.unknown)[:_MOST_PREDICTING]
        guesses = [left_out_predictions(k[np.ix_(rows, rows)], parent[rows]) for k in (fit.kernel, fit.control)]
        errors.append(np.square(np.array(guesses) - parent[rows]).mean(axis=1))
    from_faces, from_surroundings = np.mean(errors, axis=0)
    if from_faces >= _MOST_UNEXPLAINED * from_surroundings:
        return None
    return Check(_TO_LEARN, True, "The faces that the parent scores high share a trace, and their surroundings do not.")


def something_to_learn(examples: int, known: Knowledge, flagged: int) -> Check:
    name = _TO_LEARN
    found = f"The parent flags {flagged} of {len(known.unknown)} files. Look-alike pairs: {len(known.pairs)}."
    if examples >= FEWEST_EXAMPLES:
        return Check(name, True, f"About {examples} files can be set against others. {found}")
    advice = (
        "Too few files stand out from the genuine footage, or have a look-alike. Go on with the present detector."
        if len(known.genuine)
        else "Nothing divides the folder in two: add known-genuine footage of the same kind."
    )
    return Check(name, False, f"{advice} {found}")


def same_kind(table: Table, fit: Fit) -> Check:
    """If their surroundings give the high scorers away, the head has learned a camera or a site, not a forgery."""
    name = "The genuine footage is of the same kind"
    genuine, scores = fit.known.genuine, table.means(fit.held_out)
    high = fit.known.unknown[scores[fit.known.unknown] > np.quantile(scores[genuine], 0.95)]
    rows = np.concatenate([high, genuine])
    guesses = left_out_predictions(fit.control[np.ix_(rows, rows)], np.isin(rows, high).astype(float))
    if len(high) >= FEWEST_EXAMPLES and auc(guesses[len(high) :], guesses[: len(high)]) > _SURROUNDINGS_TELL:
        return Check(name, False, "The folder differs from it all over the picture, so it was set aside.")
    return Check(name, True, "The surroundings of the faces do not give away which files score high.")


def in_the_face(table: Table, fit: Fit) -> Check:
    scores, name = table.means(fit.held_out), "The difference lies in the face"
    whole, around = (1 - next(self_train(kernel, scores, fit.known)).error for kernel in (fit.kernel, fit.control))
    share = max(0.0, around) / max(whole, 0.1)
    # A ViT's attention lets a faint echo of the face into the surroundings, which a clean pair is enough to show.
    first, second = fit.known.pairs.T
    overall, outside = ((k[first, first] + k[second, second] - 2 * k[first, second]) for k in (fit.kernel, fit.control))
    if share > _SURROUNDINGS_TELL and len(first) >= FEWEST_PAIRS and np.median(outside) < np.median(overall):
        return Check(name, True, "Look-alike files differ more in the face than around it.")
    finding = f"The surroundings alone explain {min(share, 1):.0%} as much as the whole picture"
    if share > _SURROUNDINGS_TELL:
        return Check(name, False, f"{finding}, as when the files are copies at different qualities. {_WHAT_HELPS}")
    return Check(name, True, f"{finding}.")


def responds_to_forgery(table: Table, fit: Fit) -> Check:
    """A folder and its genuine footage may show different people. A head that learned that ignores a blend."""
    blends, scores, name = table.of(Role.BLEND), table.means(fit.held_out), "It responds to forgery"
    rises = scores[blends] - fit.held_out[table.starts[table.origins[blends]]]
    rise = float(rises.mean() / (scores[fit.known.genuine].std() + 1e-9))
    finding = f"Forging {len(blends)} faces on the spot raised their scores by {rise:.1f} standard deviations"
    contrast = contrast_of(table, fit.known, fit.held_out)
    unconfirmed = contrast.confirmed < _LEAST_CONFIRMED * contrast.head
    if (unconfirmed and rise < _LEAST_RISE) or wilcoxon(rises, alternative="greater").pvalue > _SIGNIFICANT:
        advice = "Add genuine footage of the same sorts of people."
        return Check(name, False, f"{finding}, so it may have learned who is shown, such as their sex. {advice}")
    return Check(name, True, f"{finding}.")


def divides_as_its_parent() -> Check:
    """In place of `better_than_chance`. Where forgery is the folder's plainest feature, random heads find it too."""
    return Check(_HOLDS, True, "It divides the folder plainly in two, where the parent does.")


def borne_out_by_tags(table: Table, fit: Fit) -> Check | None:
    """In place of `better_than_chance`, where the examiner's tags show directly that the head does better."""
    genuine, altered = table.known(False), table.known(True)
    if not len(genuine) or not len(altered):
        return None
    own, parent = (table.means(each) for each in (fit.held_out, table.faces.log_odds))
    new, old = (auc(scores[genuine], scores[altered]) for scores in (own, parent))
    if new <= old or mannwhitneyu(own[altered], own[genuine], alternative="greater").pvalue > _SIGNIFICANT:
        return None
    return Check(_HOLDS, True, f"AUC on {len(table.tagged)} tagged files: {100 * new:.0f}, against {100 * old:.0f}.")


def better_than_chance(table: Table, fit: Fit) -> Check:
    """On files that the head did not learn from, it must beat rivals that weigh the same features at random."""
    name, known = _HOLDS, fit.known
    files = np.concatenate([known.unknown, known.genuine])
    rows, _ = standardised(table.zones, table.zones[files])
    rivals = np.random.default_rng(0).standard_normal((_RIVALS, rows.shape[1]), np.float32) @ rows.T
    scores, parent = np.vstack([table.means(fit.held_out), rivals]), table.means(table.faces.log_odds)
    scores /= scores[:, files].std(axis=1, keepdims=True) + 1e-9
    evidence = [scores[:, files] @ (parent[files] - parent[files].mean())]
    if len(known.genuine):
        # In the genuine footage's own spread, so that a head which splits the folder in two earns more.
        folder, genuine = scores[:, known.unknown], scores[:, known.genuine]
        evidence.append((folder.mean(axis=1) - genuine.mean(axis=1)) / (genuine.std(axis=1) + 1e-9))
    if len(known.pairs) >= FEWEST_PAIRS:
        first, second = known.pairs.T
        evidence.append((scores[:, first] - scores[:, second]) @ (parent[first] - parent[second]))
    together = np.sum([each / (each[1:].std() + 1e-9) for each in evidence], axis=0)
    beaten_by = int(np.sum(together[1:] >= together[0]))
    finding = f"{beaten_by} of {_RIVALS} heads with random weights did as well."
    if beaten_by > _MOST_THAT_BEAT_IT:
        return Check(name, False, f"What it learned may be chance: {finding} {_WHAT_HELPS}")
    return Check(name, True, finding)


def better_than_its_parent(table: Table, after: Floats) -> Check:
    """Set against genuine footage, the folder's AUC rises and falls with that of the forgeries hidden in it."""
    genuine, unknown = table.of(Role.GENUINE), table.of(Role.UNKNOWN)
    old, new = (auc(scores[genuine], scores[unknown]) for scores in map(table.means, (table.faces.log_odds, after)))
    finding = f"AUC of the folder against the genuine footage: {100 * new:.1f}, against {100 * old:.1f} by the parent."
    return Check("Better than its parent", new >= old, finding if new >= old else f"{finding} {_WHAT_HELPS}")


def no_worse(table: Table, after: Floats, limits: tuple[Thresholds, Thresholds], rows: Indices) -> list[Check]:
    """Sets each face's new log-odds against those in the table. `limits` are the old thresholds and the new."""
    means = table.means(table.faces.log_odds), table.means(after)
    flags = [scores >= to_log_odds(each.upper) for scores, each in zip(means, limits, strict=True)]

    def among(*roles: Role) -> Indices:
        return np.intersect1d(table.of(*roles), rows)

    def flagged(name: str, noun: str, members: Indices, direction: int) -> list[Check]:
        old, new = (int(each[members].sum()) for each in flags)
        finding = f"{new} of {len(members)} {noun} are flagged, against {old} by the parent."
        return [Check(name, direction * (new - old) <= _MOST_CHANGE * len(members), finding)] if len(members) else []

    unknown, forged = among(Role.UNKNOWN), among(Role.BLEND, Role.FORGED)
    originals = np.union1d(table.origins[among(Role.BLEND)], among(Role.GENUINE))
    old, new = (auc(scores[originals], scores[forged]) for scores in means)
    agreement = float(np.nan_to_num(spearmanr(means[0][unknown], means[1][unknown]).statistic))
    before, kept = int(flags[0][unknown].sum()), int((flags[0] & flags[1])[unknown].sum())
    return [
        Check("No collapse", agreement >= _LEAST_AGREEMENT, f"Rank correlation with the parent: {agreement:.2f}."),
        Check(
            "Known forgeries are still told apart",
            old - new <= _MOST_AUC_LOST,
            f"AUC on {len(forged)} blends and labelled forgeries: {100 * new:.0f}, against {100 * old:.0f}.",
        ),
        Check(
            "The parent's flags are kept",
            before - kept <= _MOST_CHANGE * len(unknown),
            f"{kept} of the {before} folder files that the parent flags are still flagged.",
        ),
        *flagged("Known forgeries are still flagged", "blends and labelled forgeries", forged, -1),
        *flagged("No more false alarms", "genuine files", among(Role.GENUINE), 1),
        *flagged("Files tagged genuine", "files tagged known genuine", np.intersect1d(table.known(False), rows), 1),
        *flagged("Files tagged altered", "files tagged known altered", np.intersect1d(table.known(True), rows), -1),
        *flagged("Recompression is not taken for forgery", "degraded copies", among(Role.COPY), 1),
    ]
