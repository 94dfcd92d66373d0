"""An adapter for RILS-ROLS (Kartelj and Djukanović, 2023). Copy it for a method of your own.

`budget.seconds` is CPU time. RILS-ROLS's `max_time` is wall time, of which a busy machine would
give it only a part, so it gets another clock. A method that counts CPU time needs only the class.
"""

import ctypes
import importlib.util
import math
import os
import subprocess
import tempfile
from dataclasses import dataclass

import sweep

CPU_CLOCK = """
#include <chrono>
#include <ctime>
using namespace std::chrono;
system_clock::time_point system_clock::now() noexcept {
    return time_point(microseconds(std::clock()));
}
"""


def load_with_cpu_clock(extension):
    """Load a C++ extension so that it, and no other library, reads CPU time as the time of day.

    This must come before its first import. It needs Linux, and the compiler that built it.
    """
    found = importlib.util.find_spec(extension)
    if found is None:
        return  # Importing it will say that it is missing.
    with tempfile.TemporaryDirectory() as folder:
        clock = os.path.join(folder, "cpu_clock.so")
        command = ["c++", "-shared", "-fPIC", "-o", clock, "-Wl,--no-as-needed", found.origin]
        subprocess.run([*command, "-x", "c++", "-"], input=CPU_CLOCK, text=True, check=True)
        ctypes.CDLL(clock, os.RTLD_DEEPBIND)  # It loads the extension, which looks here first.


load_with_cpu_clock("rils_rols_cpp")
from rils_rols.rils_rols import RILSROLSRegressor  # noqa: E402


@dataclass(frozen=True)
class RilsRols:
    # Each field is a setting that a sweep can fix or vary. Its default makes the baseline.
    complexity_penalty: float = 0.001
    max_complexity: int = 50

    def fit(self, x, y, budget, seed):
        model = RILSROLSRegressor(
            max_fit_calls=min(budget.evaluations or 10**9, 10**9),
            max_time=math.ceil(budget.seconds or 10**6) - 1,  # It ends the second after this one.
            complexity_penalty=self.complexity_penalty,
            max_complexity=self.max_complexity,
            random_state=seed,
        )
        # It would go on to simplify its formula with SymPy, for seconds beyond its time.
        model.call_model_symplify = lambda: None
        model.fit(x, y)
        return sweep.Fitted(model.predict, model.model, evaluations=model.fit_calls)
