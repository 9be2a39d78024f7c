"""What is done to a home as a whole: running it, replaying it, pruning it and watching it."""
