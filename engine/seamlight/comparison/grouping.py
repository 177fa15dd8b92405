"""The library's front door for finding copies among files."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from seamlight.analysis.results import Failure
from seamlight.comparison.groups import Group, Member, Signature, find_groups
from seamlight.core.progress import OnProgress, Progress, ignore
from seamlight.errors import SeamlightError
from seamlight.media.files import fingerprint_of, hash_evidence
from seamlight.runtime.worker import Worker
from seamlight.runtime.worker_pool import side_by_side
lazy from seamlight.comparison.signatures import signature_of


def group_files(paths: Sequence[Path], on_progress: OnProgress = ignore) -> tuple[list[Group], list[Failure]]:
    """A file that cannot be decoded is a failure, and is still grouped with any that is identical to it."""
    members, failures = [], []
    signatures: dict[str, Signature] = {}

    def sign(path: Path, worker: Worker) -> tuple[Member | None, Failure | None]:
        member = None
        try:
            member = Member(path, hash_evidence(path, lambda _: on_progress(progress)), fingerprint_of(path)[1], None)
            signature = signatures.get(member.sha256) or worker.call(take_signature, path.absolute())
            return replace(member, signature=signatures.setdefault(member.sha256, signature)), None
        except SeamlightError as error:
            return member, Failure(path, str(error))

    progress = Progress("Taking signatures", 0, len(paths))
    with closing(side_by_side(sign, paths)) as signed:
        for done, (member, failure) in enumerate(signed, 1):
            on_progress(progress := replace(progress, done=done))
            members += [member] if member else []
            failures += [failure] if failure else []
    return find_groups(members), failures


def take_signature(path: Path) -> Signature:
    """Runs in a worker."""
    return signature_of(path)
