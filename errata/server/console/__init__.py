"""The console: pages rendered on the server, one module for each."""
