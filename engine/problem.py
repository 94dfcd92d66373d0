"""The data of one run."""

from dataclasses import dataclass

import numpy as np

from engine.compiler.arrays import Floats


@dataclass(frozen=True, eq=False)
class Problem:
    """Inputs have one row per observation and one column per variable."""

    name: str
    train_x: Floats
    train_y: Floats
    test_x: Floats
    test_y: Floats

    def __post_init__(self) -> None:
        for field in ("train_x", "train_y", "test_x", "test_y"):
            values = np.require(getattr(self, field), np.float64, ["C", "W"])
            if not np.isfinite(values).all():
                raise ValueError(f"{field} of {self.name} holds values that are not finite")
            object.__setattr__(self, field, values)
        for x, y in ((self.train_x, self.train_y), (self.test_x, self.test_y)):
            if y.ndim != 1 or x.shape != (len(y), self.train_x.shape[-1]) or x.size == 0:
                raise ValueError(
                    f"{self.name} needs one row of inputs per target value, "
                    f"not the shapes {x.shape} and {y.shape}"
                )

    def sample(self, seed: int) -> "Problem":
        """Given data are the same for every seed."""
        return self
