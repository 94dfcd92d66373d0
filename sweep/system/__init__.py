"""The operating system's side of a sweep: signals, streams, and faults of the machine."""
