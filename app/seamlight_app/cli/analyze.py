"""seamlight analyze"""

import json
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.results import Analysis, Failure, Outcome, Sampling
from seamlight.core.progress import Progress
from seamlight.errors import SeamlightError
from seamlight.media.files import find_media
from seamlight.models.library import find_model
from seamlight.reports import wording
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, plain

_ROW = "{:<44} {:>5} {:>5}  {}"
_MOST_FACES_LISTED = 12


def run(arguments: Namespace) -> int:
    paths, sampling = find_media(arguments.paths), Sampling(every_frame=arguments.every_frame)
    if not paths:
        raise SeamlightError(f"no videos or stills in {', '.join(map(str, arguments.paths))}")
    model = find_model(arguments.model)
    outcomes: list[Outcome | None] = []
    with ExitStack() as stack:
        display = stack.enter_context(ProgressDisplay())
        if arguments.case:
            from seamlight.cases.case import Case
            from seamlight.cases.casework import analyze_into

            case = stack.enter_context(Case(arguments.case))
        analyzer = stack.enter_context(Analyzer(model, arguments.device, display))

        def analyze(path: Path) -> Analysis:
            def show(step: Progress) -> None:
                if path == paths[len(outcomes)]:
                    label = f"{len(outcomes) + 1}/{len(paths)} {path.name[-40:]}: {step.stage}"
                    display(Progress(label, step.done, step.total))

            if arguments.case:
                return analyze_into(case, analyzer, path, sampling, Watcher(show)).analysis
            return analyzer.analyze(path, sampling, Watcher(show))

        if not arguments.json:
            display.say(_ROW.format("Outcome", "Score", "Faces", "File"))
        for result in analyzer.map(analyze, paths):
            display.say(json.dumps(result.as_json()) if arguments.json else "\n".join(_rows(result)))
            outcomes.append(result.verdict.outcome if isinstance(result, Analysis) else None)
    if not arguments.json:
        limits = model.card.thresholds
        print(f"\nModel {plain(model.card.name)} on {analyzer.runtime}.", end=" ")
        print(f"Review threshold {wording.number(limits.upper)}, lower threshold {wording.number(limits.lower)}.")
        if not limits.validated:
            print(wording.UNVALIDATED)
        for outcome in (each for each in Outcome if each in outcomes):
            print(f"{wording.OUTCOMES[outcome]} ({outcomes.count(outcome)}): {wording.MEANINGS[outcome]}")
    return FAILED if None in outcomes else DONE


def _rows(result: Analysis | Failure) -> list[str]:
    if isinstance(result, Failure):
        return [_ROW.format("Error", "–", "–", plain(f"{result.path}: {result.message}"))]
    verdict = result.verdict
    rows = [_ROW.format(wording.brief(verdict), wording.number(verdict.score), len(result.tracks), plain(result.path))]
    ranked = sorted(result.tracks, key=lambda track: -(track.verdict.score or 0))
    for track in ranked[:_MOST_FACES_LISTED]:
        spans = [f"{wording.timecode(each.start)} to {wording.timecode(each.end)}" for each in track.stretches]
        where = f": {', '.join(spans)}" if spans and result.facts.frames > 1 else ""
        if len(ranked) > 1 or where:
            outcome, score = wording.brief(track.verdict), wording.number(track.verdict.score)
            rows.append(_ROW.format(f"  {outcome}", score, "", f"  face {track.id}{where}"))
    notes = [f"and {len(ranked) - _MOST_FACES_LISTED} more faces" if len(ranked) > _MOST_FACES_LISTED else ""]
    return rows + [f"  {note}" for note in (*notes, wording.damage(result)) if note]
