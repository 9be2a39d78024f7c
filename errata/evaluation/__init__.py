"""What `errata eval` shares: reading labels, scoring against them, and the figures."""
