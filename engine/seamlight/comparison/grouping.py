"""The library's front door for finding copies among files."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from seamlight.analysis.results import Failure
from seamlight.comparison.groups import Group, Member, Signature, find_groups
from seamlight.core.progress import OnProgress, Progress, ignore, reported_as
from seamlight.errors import SeamlightError
from seamlight.media.files import fingerprint_of, hash_evidence
from seamlight.runtime.worker import Worker
lazy from seamlight.comparison.signatures import signature_of


def group_files(paths: Sequence[Path], on_progress: OnProgress = ignore) -> tuple[list[Group], list[Failure]]:
    """A file that cannot be decoded is a failure, and is still grouped with any that is identical to it."""
    members, failures = [], []
    signatures: dict[str, Signature] = {}
    with closing(Worker()) as worker:
        for done, path in enumerate(paths):
            watch, sha256 = reported_as(Progress("Taking signatures", done, len(paths)), on_progress), ""
            try:
                size, sha256 = fingerprint_of(path)[1], hash_evidence(path, watch)
                signatures[sha256] = signatures.get(sha256) or worker.call(take_signature, path.absolute())
            except SeamlightError as error:
                failures.append(Failure(path, str(error)))
            if sha256:
                members.append(Member(path, sha256, size, signatures.get(sha256)))
    return find_groups(members), failures


def take_signature(path: Path) -> Signature:
    """Runs in a worker."""
    return signature_of(path)
