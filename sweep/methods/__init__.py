"""What a worker can run: the engine's algorithms, and plug-ins."""
