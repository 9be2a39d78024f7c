"""The Python SDK. Its public names are exported by `errata` itself."""
