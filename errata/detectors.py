"""Detectors from other packages, found through the entry-point group `errata.detectors`."""

from importlib.metadata import EntryPoint, entry_points

from errata.processors.gate.detector import Case, Detector
from errata.processors.gate.review import Finding
from errata.schemas.errors import ErrataError

__all__ = ["Case", "Detector", "Finding", "installed_detectors"]

GROUP = "errata.detectors"


def installed_detectors() -> list[Detector]:
    """In the order of their entry points' names, which is the same on every machine."""
    return [_load(point) for point in sorted(entry_points(group=GROUP), key=lambda point: point.name)]


def _load(point: EntryPoint) -> Detector:
    try:
        loaded = point.load()
        detector: Detector = loaded() if isinstance(loaded, type) else loaded
    except Exception as error:
        raise ErrataError(
            f"The detector {point.value} can't be loaded: {error}. Mend or uninstall it."
        ) from error
    if not isinstance(getattr(detector, "name", None), str) or not callable(
        getattr(detector, "detect", None)
    ):
        raise ErrataError(f"The detector {point.value} needs a `name` and a `detect(case)` method.")
    return detector
