"""Events, their wire format and the settings. Imports nothing else of Errata."""
