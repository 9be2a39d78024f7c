"""Detectors from other packages, found through the entry-point group `errata.detectors`."""

from importlib.metadata import entry_points

from errata.processors.gate.detector import Case, Detector
from errata.processors.gate.review import Finding
from errata.schemas.plugins import load_plugin

__all__ = ["Case", "Detector", "Finding", "installed_detectors"]

GROUP = "errata.detectors"


def installed_detectors() -> list[Detector]:
    """In the order of their entry points' names, which is the same on every machine."""
    points = sorted(entry_points(group=GROUP), key=lambda point: point.name)
    return [load_plugin(point, "detector", ("name",), "detect") for point in points]
