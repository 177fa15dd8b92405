"""seamlight metadata"""

import json
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import msgspec

from seamlight.analysis.findings.stated import findings_in
from seamlight.analysis.results import Failure
from seamlight.errors import MediaError
from seamlight.media.files import file_times, hash_evidence
from seamlight.media.story import story_of
from seamlight.reports import story_wording, wording
from seamlight.runtime.worker import Worker
from seamlight_app.cli.main import DONE, FAILED
from seamlight_app.cli.terminal import ProgressDisplay, media_in, plain


def run(arguments: Namespace) -> int:
    status = DONE
    with ProgressDisplay() as display, closing(Worker()) as worker:
        for path in media_in(arguments.paths, display).media:
            try:
                display.say(_describe(path, worker, arguments.json))
            except MediaError as error:
                status = FAILED
                display.say(
                    json.dumps(Failure(path, str(error)).as_json()) if arguments.json else plain(f"{path}: {error}")
                )
    if not arguments.json:
        print(story_wording.TAGS_CAVEAT)
    return status


def _describe(path: Path, worker: Worker, as_json: bool) -> str:
    times, sha256, story = file_times(path), hash_evidence(path), worker.call(story_of, path.absolute())
    findings = list(findings_in(story))
    if as_json:
        line = {"sha256": sha256, **vars(story), "times": times, "findings": findings}
        return json.dumps({"path": str(path)} | msgspec.to_builtins(line))
    rows = [("Finding", each.text) for each in findings] + [("SHA-256", sha256)]
    rows += [*story_wording.story_facts(story, times), ("Content Credentials", wording.credentials(story.credentials))]
    rows += [(f"{tag.group} {tag.name}", story_wording.shortened(tag.value, 300)) for tag in story.tags]
    return "\n".join([plain(path), *(plain(f"  {name:<36} {value}") for name, value in rows), ""])
