"""A module for each subject of `errata eval`, shaped like those in `commands`."""
