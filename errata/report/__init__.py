"""The report's three faces: terminal, JSON and one HTML page. The figures come from `analytics`."""
