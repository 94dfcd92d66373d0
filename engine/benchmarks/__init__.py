"""The built-in problems, by the names that sweep files use. Each family has a file."""

from engine.benchmarks.benchmark import Benchmark
from engine.benchmarks.classic import CLASSIC, log

BENCHMARKS = {benchmark.name: benchmark for benchmark in CLASSIC}

__all__ = ["BENCHMARKS", "Benchmark", "log"]
