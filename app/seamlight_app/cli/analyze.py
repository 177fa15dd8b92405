"""seamlight analyze"""

import json
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from seamlight.analysis.analyzer import Analyzer
from seamlight.analysis.examination import Watcher
from seamlight.analysis.identical import SharedResults
from seamlight.analysis.results import Analysis, Failure, Outcome, Sampling, Track
from seamlight.core.progress import Progress
from seamlight.models.library import find_model
from seamlight.reports import prose, wording
from seamlight.runtime.concurrency import InOrder
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, media_in, plain
lazy from seamlight.cases.case import Case
lazy from seamlight.cases.casework import analyze_into

_ROW = "{:<44} {:>5} {:>5}  {}"
_MOST_LISTED = 12


def run(arguments: Namespace) -> int:
    sampling = Sampling(every_frame=arguments.every_frame, quick=arguments.quick)
    model = find_model(arguments.model)
    outcomes: list[Outcome | None] = []
    distinct: dict[str, Outcome] = {}
    with ExitStack() as stack:
        display = stack.enter_context(ProgressDisplay())
        listed = "The case lists them." if arguments.case else "--case records which they are."
        inventory = media_in(arguments.paths, display, listed)
        paths = inventory.media
        shared, batch = SharedResults(() if arguments.case else paths), InOrder(paths)
        if arguments.case:
            case = stack.enter_context(Case(arguments.case))
            case.other_files.add(inventory.others)
        analyzer = stack.enter_context(Analyzer(model, arguments.device, display))
        if analyzer.unused_gpu:
            display.say(analyzer.unused_gpu, sys.stderr)

        def analyze(path: Path) -> Analysis:
            def show(step: Progress) -> None:
                if path == paths[len(outcomes)]:
                    label = f"{len(outcomes) + 1}/{len(paths)} {path.name[-40:]}: {step.stage}"
                    display(Progress(label, step.done, step.total))

            if arguments.case:
                return analyze_into(case, analyzer, path, sampling, Watcher(show), batch).analysis
            return analyzer.analyze_once(path, shared, sampling, Watcher(show))

        if not arguments.json:
            display.say(_ROW.format("Outcome", "Score", "Faces", "File"))
        for result in analyzer.map(analyze, paths):
            display.say(json.dumps(result.as_json()) if arguments.json else "\n".join(_rows(result)))
            outcomes.append(result.verdict.outcome if isinstance(result, Analysis) else None)
            if isinstance(result, Analysis):
                distinct[result.sha256] = result.verdict.outcome
    if not arguments.json:
        limits = model.card.thresholds
        print(f"\nModel {plain(model.card.name)} on {analyzer.runtime}.", end=" ")
        print(f"Review threshold {wording.number(limits.upper)}, lower threshold {wording.number(limits.lower)}.")
        if not limits.validated:
            print(wording.UNVALIDATED)
        counted = list(distinct.values())
        if repeats := len(outcomes) - outcomes.count(None) - len(counted):
            print(prose.repeats(repeats))
        for outcome in (each for each in Outcome if each in counted):
            print(f"{wording.OUTCOMES[outcome]} ({counted.count(outcome)}): {prose.meaning(outcome)}")
    return FAILED if None in outcomes else DONE


def _rows(result: Analysis | Failure) -> list[str]:
    if isinstance(result, Failure):
        return [_ROW.format("Error", "–", "–", plain(f"{result.path}: {result.message}"))]
    verdict, faces = result.verdict, sum(len(part.tracks) for part in result.each_part)
    rows = [_ROW.format(wording.brief(verdict), wording.number(verdict.score), faces, plain(result.path))]
    if result.parts:
        ranked = sorted(result.parts, key=lambda part: -(part.verdict.score or 0))
        for part in ranked[:_MOST_LISTED]:
            outcome, score = wording.brief(part.verdict), wording.number(part.verdict.score)
            rows.append(_ROW.format(f"  {outcome}", score, len(part.tracks), f"  {part.facts.part_name}"))
            rows += _face_rows(part, "    ")
        rows += _more(len(ranked), "parts", "  ")
    else:
        rows += _face_rows(result, "  ")
    rows += [f"  {plain(wording.kinds_in_full(verdict, result.settings.thresholds))}"] if wording.kinds(verdict) else []
    return rows + [f"  {plain(remark)}" for remark in wording.remarks(result, _MOST_LISTED, routine=True)]


def _face_rows(part: Analysis, indent: str) -> list[str]:
    ranked, rows = sorted(part.tracks, key=lambda track: -(track.verdict.score or 0)), []
    for track in ranked[:_MOST_LISTED]:
        where = _stretches(track) if part.facts.frames > 1 else ""
        if len(ranked) > 1 or where:
            outcome, score = wording.brief(track.verdict), wording.number(track.verdict.score)
            rows.append(_ROW.format(indent + outcome, score, "", f"{indent}face {track.id}{where}"))
    return rows + _more(len(ranked), "faces", indent)


def _stretches(track: Track) -> str:
    spans = [f"{wording.timecode(each.start)} to {wording.timecode(each.end)}" for each in track.stretches]
    return f": {', '.join(spans)}" if spans else ""


def _more(total: int, things: str, indent: str) -> list[str]:
    return [f"{indent}and {total - _MOST_LISTED} more {things}"] if total > _MOST_LISTED else []
