"""What a worker can run: the engine's algorithms, plug-ins, and outside methods."""
