"""Ray: a private instance or a cluster, and the pool of actors on it."""
