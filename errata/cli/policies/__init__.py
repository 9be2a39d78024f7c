"""The subcommands of `errata policies`, one to a module."""
