"""Failures that a user can understand and act on. Anything else that is raised is a defect."""


class SeamlightError(Exception):
    """Its text is one line, fit to show as it is."""

    stops_batch = False  # true where the next file would only fail the same way


class MediaError(SeamlightError):
    """A file cannot be read as a video or still. The text gives the cause; the caller knows the file."""


class ModelError(SeamlightError):
    stops_batch = True


class BackboneError(ModelError):
    """The backbone's weights are neither on this machine nor to be had from the hub."""


class CaseError(SeamlightError):
    stops_batch = True


class TrustListError(SeamlightError):
    stops_batch = True


class EvidenceError(SeamlightError):
    """An exhibit is missing, or is no longer the file that was taken in."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""
