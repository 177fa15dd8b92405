"""What the file says about itself, what was examined, and by which model."""

from collections.abc import Iterator
from itertools import islice

from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from seamlight.reports import comparison_wording, story_wording, wording
from seamlight_app.gui.state.shown import Shown
from seamlight_app.gui.state.stacks import Stack, Stacks
from seamlight_app.gui.state.workspace import Workspace
from seamlight_app.gui.widgets import theme

_MOST_COPIES = 50  # the evidence list has them all


class FactsPanel(QTextEdit):
    def __init__(self, workspace: Workspace, stacks: Stacks) -> None:
        super().__init__(readOnly=True, placeholderText="Open a file to see its facts.")
        self._workspace, self._stacks = workspace, stacks
        self._rows: object = None
        self.setFrameShape(QTextEdit.Shape.NoFrame)
        self.document().setDocumentMargin(9)
        workspace.shown_changed.connect(self.refresh)
        stacks.changed.connect(self.refresh)

    def refresh(self) -> None:
        shown = self._workspace.shown
        rows = list(_rows(shown, self._stacks.of.get(shown.path))) if shown else []
        if (rows, theme.current()) == self._rows:
            return
        self._rows = rows, theme.current()
        self.clear()
        cursor, name_style, gap = QTextCursor(self.document()), QTextCharFormat(), QTextCharFormat()
        name_style.setForeground(QColor(theme.current().faint))
        name_style.setFontWeight(QFont.Weight.DemiBold)
        gap.setFontPointSize(3)
        for name, value in rows:
            cursor.insertText(f"{name}\n", name_style)
            cursor.insertText(value, QTextCharFormat())
            cursor.insertText("\n \n", gap)
        self.moveCursor(QTextCursor.MoveOperation.Start)


def _rows(shown: Shown, stack: Stack | None) -> Iterator[tuple[str, str]]:
    yield "Location", str(shown.path)
    story = shown.run.analysis.story if shown.run else None
    if shown.exhibit:
        yield "SHA-256", shown.exhibit.sha256
        yield "Added to the case", wording.added(shown.exhibit.taken_in, shown.exhibit.size)
        yield from story_wording.story_facts(story, shown.exhibit.times)
    if shown.label_history:
        entries = (f"{each.action}, by {each.author}, {each.made.replace('T', ' ')}" for each in shown.label_history)
        yield "Your tags and reference", "\n".join(entries)
    if shown.taken_in_from not in (None, shown.path):
        yield "Added from", str(shown.taken_in_from)
    if shown.run and shown.run.analysis.findings:
        yield "Findings", "\n".join(finding.text for finding in shown.run.analysis.findings)
    if stack:
        members = (f"{path.name} ({note})" if note else path.name for path, note in stack.notes.items())
        yield f"One of {stack.title}", "\n".join(islice(members, _MOST_COPIES))
    for kept in shown.comparisons:
        yield f"Compared with {kept.reference.path.name}", comparison_wording.headline(kept.result)
    if shown.description:
        facts = shown.part.analysis.facts if shown.part else shown.description.facts
        yield "Content Credentials", wording.credentials(shown.description.credentials)
        if facts.parts > 1:
            yield "Part on screen", f"{facts.part} of {facts.parts}: {facts.part_name}"
        yield from wording.file_facts(facts)
        if (tags := facts.tags) and not story:
            yield "Tags, which anyone can write", "\n".join(f"{name}: {value[:300]}" for name, value in tags.items())
    if story and story.tags:
        yield "Tags", story_wording.TAGS_CAVEAT
        for group in dict.fromkeys(tag.group for tag in story.tags):
            lines = (f"{t.name}: {story_wording.shortened(t.value, 2000)}" for t in story.tags if t.group == group)
            yield group, "\n".join(lines)
    if shown.run and shown.card:
        settings = shown.run.summary.settings
        limits = settings.thresholds
        yield "Examined", shown.examined
        yield "Model", f"{settings.model_name} ({settings.model_sha256[:12]}) on {settings.runtime}"
        yield "Thresholds", f"{limits.lower:.3f} and {limits.upper:.3f}, set on {limits.basis}"
        for result in shown.card.validation:
            genuine, forged = (wording.rate(each.flagged, each.scored) for each in (result.genuine, result.forged))
            yield f"Measured on {result.name}", f"Genuine flagged: {genuine}\nForged flagged: {forged}"
        if shown.card.blind_spots:
            yield "Known blind spots", "\n".join(shown.card.blind_spots)
