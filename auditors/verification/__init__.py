"""The parts of verification that need a model or the whole log, and so belong to the night audit."""
