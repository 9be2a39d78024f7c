"""The judge that needs no language model: it labels a text as similar past cases were labelled."""
