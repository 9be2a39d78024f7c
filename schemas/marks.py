"""What the SDK writes on a span that it has recorded itself, and the OTLP receiver looks for."""

RECORDED = "errata.recorded"
"""An attribute that names the span's kind, or a key in the metadata that LangChain's tracers copy."""
