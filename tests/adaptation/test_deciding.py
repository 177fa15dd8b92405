"""What an adaptation decides, on made-up features where the truth is known and new files can be drawn at will."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from seamlight.adaptation import decision
from seamlight.adaptation.checks import better_than_its_parent, no_worse
from seamlight.adaptation.decision import decide
from seamlight.adaptation.fitting import cross_fit
from seamlight.adaptation.retuning import contest, judge
from seamlight.adaptation.review import worth_checking
from seamlight.adaptation.table import Role, Table
from seamlight.core.log_odds import to_log_odds, to_score
from seamlight.evaluation.metrics import auc
from seamlight.models.card import Thresholds
from seamlight.models.zone_head import with_parents_vote
from seamlight.training.features import Features, joined

PARENTS = Thresholds(to_score(-1.0), to_score(2.3), 1.0, "made up")
WIDTH, TRIALS = 60, 60


class World:
    """The parent sees a new tool's trace faintly and a blend's well. Both are plain in the features."""

    def __init__(self, seed=0):
        self._rng = np.random.default_rng(seed)

    def genuine(self, count):
        zones, surroundings = self._rng.normal(size=(2, count, WIDTH)).astype(np.float32)
        return Features(zones, surroundings, self._rng.normal(size=count).astype(np.float32))

    def altered(self, faces, trace=0.0, noticed=0.0, around=0.0, axes=slice(10)):
        fresh = self.genuine(len(faces))
        zones = 0.9 * faces.zones + 0.44 * fresh.zones
        zones[:, axes] += trace
        return Features(zones, faces.surroundings + around, 0.8 * faces.log_odds + 0.6 * fresh.log_odds + noticed)

    def order(self, count):
        return self._rng.permutation(count)

    def forged(self, count):
        return self.altered(self.genuine(count), 1.3, 1.0)

    def table(self, folder, reference=None):
        files = joined([folder, reference or folder[:0]])
        origins = np.arange(len(folder), len(files)) if reference else np.argsort(folder.log_odds)[: len(folder) // 2]
        origins = self._rng.permutation(origins)[:TRIALS]
        made = self.altered(files[origins]), self.altered(files[origins], 1.0, 6.0, axes=slice(5, 15))
        counts = len(folder), len(files) - len(folder), len(origins), len(origins)
        roles = np.repeat([Role.UNKNOWN, Role.GENUINE, Role.COPY, Role.BLEND], counts)
        rows = np.arange(len(roles))
        return Table(joined([files, *made]), rows, roles, np.concatenate([rows[: len(files)], origins, origins]))

    def effect(self, proposal, classes=None):
        """Before and after, by default on new files: AUC, and the shares of genuine and of forged files flagged."""
        classes = classes or (self.genuine(3000), self.forged(3000))
        after = [
            with_parents_vote(
                torch.from_numpy(
                    proposal.gain * (each.zones - proposal.fit.centre) @ proposal.fit.weights
                    + proposal.parent_weight * each.log_odds
                    + proposal.bias
                ),
                torch.from_numpy(each.log_odds),
                proposal.vote,
            ).numpy()
            for each in classes
        ]
        return [
            (auc(*scores), *(np.mean(each >= to_log_odds(limits.upper)) for each in scores))
            for scores, limits in (([each.log_odds for each in classes], PARENTS), (after, proposal.thresholds))
        ]


def test_originals_beside_their_copies_are_enough_to_rank_better_but_not_to_flag_more():
    world = World()
    originals = world.genuine(100)
    proposal, *_ = decide(world.table(joined([originals, world.altered(originals, 1.3, 1.0)])), PARENTS)
    before, after = world.effect(proposal)
    assert 1 - after[0] < (1 - before[0]) / 2
    assert after[1] <= before[1] + 0.005
    assert not proposal.thresholds.validated


def test_genuine_footage_gives_thresholds_that_flag_what_the_parent_missed():
    world = World()
    proposal, *_ = decide(world.table(joined([world.genuine(100), world.forged(100)]), world.genuine(100)), PARENTS)
    before, after = world.effect(proposal)
    assert 1 - after[0] < (1 - before[0]) / 2
    assert after[2] > 2 * before[2]
    assert not proposal.thresholds.validated, "only `evaluate` applies the product's own rule"


@pytest.mark.parametrize("references", [0, 30, 100])
@pytest.mark.parametrize("forged", [0, 20, 100, 200])
def test_whatever_the_share_of_forgeries_nothing_gets_worse(forged, references):
    world = World(forged + references)
    folder = world.genuine(200 - forged), world.forged(forged)
    proposal, checks, _ = decide(world.table(joined(folder), world.genuine(references)), PARENTS)
    if proposal:
        before, after = world.effect(proposal)
        assert forged, "a folder of genuine files has nothing to teach"
        assert after[1] <= before[1] + 0.02
        assert after[2] >= before[2] - 0.02
        if forged < 200:
            before, after = world.effect(proposal, folder)
            assert after[1] <= before[1] + 0.02, "nor in the folder that it learned from"
    else:
        assert not checks[-1].passed
        assert not (forged >= 100 and references), "rejecting everything is no answer"


def test_thirty_tags_mostly_teach_a_folder_that_would_be_rejected_without_them():
    accepted = 0
    for world in map(World, range(10)):
        table = world.table(joined([world.genuine(100), world.forged(100)]))
        assert decide(table, PARENTS).proposal is None
        tagged = replace(table, tagged={row: row >= 100 for row in range(85, 115)})
        assert not set(worth_checking(tagged, PARENTS)) & tagged.tagged.keys()
        if proposal := decide(tagged, PARENTS).proposal:
            before, after = world.effect(proposal)
            assert 1 - after[0] < (1 - before[0]) * 0.8
            assert after[1] <= before[1] + 0.005
            accepted += 1
    assert accepted > 5


def test_tags_given_at_random_seldom_get_a_genuine_folder_accepted():
    tables = (World(seed).table(World(seed + 20).genuine(80)) for seed in range(20))
    tags = {row: bool(row % 2) for row in range(30)}
    assert sum(decide(replace(table, tagged=tags), PARENTS).proposal is not None for table in tables) <= 1


def test_reference_footage_from_another_camera_is_set_aside():
    world = World()
    other_camera = world.altered(world.genuine(200), 1.3, 1.0, around=1.5)
    proposal, checks, promising = decide(world.table(other_camera, world.genuine(100)), PARENTS)
    assert ("set aside" in checks[0].finding, proposal, promising) == (True, None, False)


def test_files_from_a_camera_that_the_reference_lacks_are_not_learned_as_forgeries():
    accused = 0
    for world in map(World, range(20)):

        def other_camera(count, world=world):
            return world.altered(world.genuine(count), 1.3, around=0.8, axes=slice(20, 30))

        folder = joined([world.genuine(60), world.forged(50), other_camera(40)])
        if proposal := decide(world.table(folder, world.genuine(60)), PARENTS).proposal:
            before, after = world.effect(proposal, (other_camera(1000), world.forged(100)))
            accused += after[1] > before[1] + 0.02
    assert accused <= 1


def test_a_genuine_folder_is_rejected_even_if_the_parent_flags_a_fifth_of_it():
    world = World()
    proposal, checks, _ = decide(world.table(world.altered(world.genuine(200), noticed=1.5)), PARENTS)
    assert (proposal, "add known-genuine footage" in checks[-1].finding) == (None, True)


def accepts_in_place_of_its_own(monkeypatch, table, weights_for):
    def spoiled(*arguments):
        fit = cross_fit(*arguments)
        weights = weights_for(fit)
        scores = (table.faces.zones - fit.centre) @ weights
        return replace(fit, weights=weights, held_out=scores / scores.std(), learned=scores / scores.std())

    monkeypatch.setattr(decision, "cross_fit", spoiled)
    return decide(table, PARENTS).proposal is not None


@pytest.mark.parametrize("with_pairs", [True, False])
@pytest.mark.parametrize("shuffled", [True, False])
def test_a_head_of_noise_or_one_that_learned_shuffled_files_is_rejected(monkeypatch, with_pairs, shuffled):
    accepted = 0
    for seed in range(20):
        world, rng = World(seed), np.random.default_rng(seed)
        genuine = world.genuine(40)
        forged = world.altered(genuine, 1.3, 1.0) if with_pairs else world.forged(40)
        table = world.table(joined([genuine, forged]), None if with_pairs else world.genuine(40))

        def weights_for(fit, rng=rng, table=table):
            noise = rng.normal(size=WIDTH).astype(np.float32)
            if shuffled:
                return np.linalg.lstsq(table.faces.zones - fit.centre, rng.permutation(fit.held_out))[0]
            return noise

        accepted += accepts_in_place_of_its_own(monkeypatch, table, weights_for)
    assert accepted <= 1


def test_the_thresholds_state_how_much_of_the_genuine_footage_is_flagged():
    world = World()
    table = world.table(joined([world.genuine(100), world.forged(100)]), world.genuine(100))
    table.faces.log_odds[:] += 1
    proposal, *_ = decide(table, PARENTS)
    alarms = np.sum(proposal.held_out[table.of(Role.GENUINE)] >= to_log_odds(proposal.thresholds.upper))
    assert f"of which it flags {alarms}," in proposal.thresholds.basis


def test_recompressed_copies_are_not_taken_for_forgeries():
    world = World()
    originals = world.genuine(100)
    proposal, checks, _ = decide(world.table(joined([originals, world.altered(originals, 1.0, 1.0, 0.7)])), PARENTS)
    assert proposal is None
    assert "different qualities" in checks[-1].finding


@pytest.mark.parametrize(
    ("drift", "failure"),
    [
        (lambda scores: scores + 5, "No more false alarms"),
        (lambda scores: scores - 5, "The parent's flags are kept"),
        (lambda scores: -scores, "No collapse"),
        (lambda scores: scores, None),
    ],
)
def test_each_kind_of_drift_fails_its_check(drift, failure):
    world = World()
    table = world.table(joined([world.genuine(100), world.forged(100)]), world.genuine(60))
    checks = no_worse(table, drift(table.faces.log_odds), (PARENTS, PARENTS), np.arange(len(table.roles)))
    failed = {check.name for check in checks if not check.passed}
    assert failure in failed if failure else not failed


def test_tuned_weights_are_rolled_back_if_they_collapse_and_given_new_thresholds_if_they_only_shift():
    world = World()
    table = world.table(joined([world.genuine(100), world.forged(100)]))

    def judged(log_odds):
        tuned = Table(
            Features(table.faces.zones, table.faces.surroundings, log_odds), table.starts, table.roles, table.origins
        )
        return judge(table, tuned, PARENTS, table.starts)

    limits, check = judged(world.genuine(len(table.faces)).log_odds + 8)
    assert (limits, check.passed) == (PARENTS, False)
    limits, check = judged(table.faces.log_odds + 3)
    assert check.passed
    assert to_log_odds(limits.upper) == pytest.approx(2.3 + 3, abs=0.15)


def test_a_head_that_only_adds_noise_to_its_parent_fails_against_the_genuine_footage():
    passed = 0
    for world in map(World, range(20)):
        table = world.table(joined([world.genuine(50), world.forged(150)]), world.genuine(100))
        assert better_than_its_parent(table, table.faces.log_odds + table.faces.zones[:, :10].mean(axis=1)).passed
        passed += better_than_its_parent(table, table.faces.log_odds + 2 * table.faces.zones[:, -1]).passed
    assert passed <= 1


def test_a_folder_alone_gains_where_one_tool_made_many_of_its_files():
    """The parent reads the features here, as a real one does: the trace, and much else."""
    reading = np.random.default_rng(0).normal(size=WIDTH).astype(np.float32) / 8
    reading[:10] = 0.1

    def scored(faces):
        return replace(faces, log_odds=faces.zones @ reading + 0.3 * faces.log_odds)

    world = World()
    classes = [scored(world.altered(world.genuine(3000), trace)) for trace in (0, 2.2)]
    assert decide(world.table(classes[0][:200]), PARENTS).proposal is None
    proposal, checks, _ = decide(world.table(joined([each[:100] for each in classes])), PARENTS)
    assert "share a trace" in checks[0].finding
    before, after = world.effect(proposal, [each[200:] for each in classes])
    assert 1 - after[0] < 0.9 * (1 - before[0])
    assert after[1] <= before[1] + 0.005


def test_a_head_that_is_worse_than_its_parent_does_not_outweigh_it():
    losses = []
    for world in map(World, range(10)):
        forged = world.altered(world.genuine(3100), 0.1, 1.5)
        proposal, *_ = decide(world.table(joined([world.genuine(100), forged[:100]]), world.genuine(100)), PARENTS)
        if proposal:
            before, after = world.effect(proposal, (world.genuine(3000), forged[100:]))
            losses.append(before[0] - after[0])
    assert max(losses, default=0) < 0.02


def with_trait(world, faces, share, around):
    """Sex or a camera is plain in a face, and the parent scores one kind a little higher."""
    kind = np.arange(len(faces)) < share * len(faces)
    zones, surroundings = faces.zones.copy(), faces.surroundings.copy()
    zones[kind, 40:50] += 2
    surroundings[kind] += around
    return Features(zones, surroundings, faces.log_odds + np.float32(0.3) * kind)[world.order(len(faces))]


@pytest.mark.parametrize(
    ("in_folder", "in_reference", "forged", "around"),
    [(0.7, 0.3, 0, 0), (0.5, 0.1, 50, 0), (0.4, 0, 50, 0.5)],
    ids=["sex", "sex among forgeries", "camera"],
)
def test_a_head_that_learned_sex_or_a_camera_is_rejected(monkeypatch, in_folder, in_reference, forged, around):
    accepted = 0
    for world in map(World, range(20)):
        classes = world.genuine(100 - forged), world.forged(forged)
        folder = joined([with_trait(world, each, in_folder, around) for each in classes])
        table = world.table(folder, with_trait(world, world.genuine(60), in_reference, around))
        accepted += accepts_in_place_of_its_own(monkeypatch, table, lambda _: np.float32(np.arange(WIDTH) // 10 == 4))
    assert accepted <= 1


def test_tuned_weights_must_beat_both_the_parent_and_the_ridge_head():
    world = World()
    table = world.table(joined([world.genuine(100), world.forged(100)]), world.genuine(60))
    parent, classes = table.faces.log_odds, [table.of(Role.GENUINE), table.of(Role.UNKNOWN)]
    better, best = (parent + weight * table.faces.zones[:, :10].mean(axis=1) for weight in (0.5, 5))
    cases = (better, None), (better, best), (best, better), (parent, None)
    assert [contest(table, *case, classes).passed for case in cases] == [True, False, True, False]
    assert not contest(table, best, better, []).passed, (
        "with nothing to judge by, the head that passed its checks stays"
    )
