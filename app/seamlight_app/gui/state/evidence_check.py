"""Results drawn over some other file's pixels would mislead, so looking at an exhibit checks it."""

from seamlight.cases.evidence import check_unchanged
from seamlight.cases.records import Exhibit
from seamlight.core.progress import OnProgress
from seamlight.media.files import fingerprint_of, is_present


class EvidenceCheck:
    """Hashes an exhibit again only if its file has been touched since the last time."""

    def __init__(self, on_progress: OnProgress) -> None:
        self._on_progress = on_progress
        self._checked: dict[Exhibit, object] = {}

    def __call__(self, exhibit: Exhibit) -> None:
        state = fingerprint_of(exhibit.path) if is_present(exhibit.path) else None
        if state is None or self._checked.get(exhibit) != state:
            check_unchanged(exhibit, self._on_progress)
            self._checked[exhibit] = state
