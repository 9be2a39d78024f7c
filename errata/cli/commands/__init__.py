"""A module for each command: its docstring is the help, `configure` adds its arguments, `run` does it."""
