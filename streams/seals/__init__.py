"""A chain of hashes over the log, by which a later change to it is found."""
