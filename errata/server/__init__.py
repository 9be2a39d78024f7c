"""What `errata serve` runs: the HTTP application and the duties beside it."""
