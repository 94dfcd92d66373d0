"""Ray: a private instance or a cluster, and the pool of actors on it."""

import os

from sweep.system.environment import changed_variables

# Ray sets this as it is imported, and every child of a method would inherit it.
with changed_variables({"RAY_CLIENT_MODE": os.environ.get("RAY_CLIENT_MODE")}):
    import ray  # noqa: F401
