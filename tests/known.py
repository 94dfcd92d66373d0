"""A plug-in whose error is a known function of its settings."""

from harness import write

# On nguyen-1 its score is about loss - 6, and on nguyen-2 the same with `other_best` for `best`.
KNOWN = """
import functools, math, random
from dataclasses import dataclass
import engine

@dataclass(frozen=True)
class Known:
    x: float = 0.1              # Best at `best`.
    idle: float = 0.5           # No effect.
    cooling: str = "constant"   # "geometric" gains 1.
    alpha: float = 0.9          # Best at 0.3, with geometric cooling.
    restarts: int = 0           # Each gains 0.1, with constant cooling.
    size: int = 10              # No effect, but `taken` cannot exceed it.
    taken: int = 10             # Each costs 0.1.
    best: float = 0.7
    other_best: float = 0.7
    early_best: float = -1.0    # If not negative, the best x for the first 50 evaluations.
    noise: float = 0.2
    fails_above: float = 9.0
    fitness: str = "abs_error"

    def __post_init__(self):
        if self.taken > self.size:
            raise ValueError("taken exceeds size")

    def search(self, rng, evaluator):
        if self.x > self.fails_above:
            raise ArithmeticError("too far")
        cubic = "x0*x0*x0 + x0*x0 + x0"
        above, below = (evaluator.evaluate(tree_of(f"{cubic} {by} 9.0")) for by in "+-")
        is_first = math.isclose(above, below)
        target = cubic if is_first else f"x0*x0*x0*x0 + {cubic}"
        loss = 6 * (self.x - (self.best if is_first else self.other_best)) ** 2 + 0.1 * self.taken
        if self.cooling == "geometric":
            loss += 2 * (self.alpha - 0.3) ** 2 - 1
        else:
            loss -= 0.1 * self.restarts
        loss += self.noise * random.Random(f"{rng.random()} {self}").gauss()
        if self.early_best >= 0:
            for _ in range(50):
                evaluator.evaluate(off_by(target, 3 + (self.x - self.early_best) ** 2))
            loss = min(loss, 3) - 1
        evaluator.evaluate(off_by(target, loss))

def off_by(target, loss):
    return tree_of(f"{target} + {10 ** ((loss - 6) / 2):.12f}")

def tree_of(text):
    return read(text).copy()

read = functools.lru_cache(engine.from_text)
"""


def known(folder, settings, **keys):
    """A sweep of one entry, named `own`."""
    entry = {"use": f"{write(folder, KNOWN, 'known.py')}:Known", **settings}
    common = {"budget": 100, "problems": ["nguyen-1"], "objective": "train_error", "confirm": 20}
    return common | keys | {"algorithms": {"own": entry}}


def between(low, high, **more):
    return {"low": low, "high": high, **more}
