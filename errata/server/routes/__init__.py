"""Each module here is found and mounted by its `router`.

It may also have `install(app, services)`, called once before the first request, and `NEEDS_HOME = True`,
which leaves it off a server that only ingests and gates.
"""
