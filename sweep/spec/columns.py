"""The columns of a row, apart from the settings, which stand between `PLACE` and `OUTCOME`."""

PLACE = {
    "run_id": "str",
    "config_id": "str",
    "algorithm": "str",
    "problem": "str",
    "repetition": "int",
    "seed": "int",
    "phase": "str",
    "trial": "int",
    "round": "int",
    "role": "str",
    "attempt": "int",
    "varied": "str",
}
OUTCOME = {
    "status": "str",
    "failure": "str",
    "budget": "int",
    "evaluations": "int",
    "iterations": "int",
    "stop_reason": "str",
    "score": "float",
    "train_nmse": "float",
    "test_nmse": "float",
    "train_r2": "float",
    "test_r2": "float",
    "success": "bool",
    "evaluations_to_success": "int",
    "test_success": "bool",
    "expression": "str",
    "formula_length": "int",
    "formula_depth": "int",
    "trace": "trace",
    "cpu_seconds": "float",
    "node": "str",
}

# They depend on `tolerance`, and are null for a problem on which that means nothing.
SUCCESS = "success", "evaluations_to_success", "test_success"

# No setting may have one of these names: they are columns, keys of an entry, or columns of a view.
RESERVED = frozenset({*PLACE, *OUTCOME, "use", "baseline", "runs", "failed", "complete"})
