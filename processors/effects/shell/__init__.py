"""Following a shell command to what it would do, without running it."""
