import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.compiler.arrays import record
from engine.compiler.generators import TypedGenerator


@engine.kernel
def draw_each_kind(rng):
    return rng.random(), rng.standard_normal(), rng.random(dtype=np.float32)


@pytest.mark.parametrize("kind", [np.random.Generator, TypedGenerator])
@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.Philox])
def test_a_kernel_draws_what_numpy_would_and_moves_the_generator_on(kind, bits):
    rng, twin = kind(bits(3)), np.random.Generator(bits(3))
    for _ in range(5):
        assert draw_each_kind(rng) == draw_each_kind.__wrapped__(twin)
        assert rng.normal() == twin.normal()


def test_calls_leave_a_generators_references_as_they_were():
    rng = np.random.default_rng(0)
    held = rng, rng.bit_generator, rng.bit_generator.capsule
    engine.below(rng, 3)
    before = list(map(sys.getrefcount, held))
    for _ in range(100):
        engine.below(rng, 3)
    assert list(map(sys.getrefcount, held)) == before


def test_a_search_gets_a_generator_that_it_can_copy_and_spawn_from():
    draws = []

    class Copying(engine.Algorithm):
        def search(self, rng, evaluator):
            evaluator.evaluate(engine.from_text("x0"))
            draws.extend([copy.deepcopy(rng).random(), rng.random(), rng.spawn(1)[0].random()])

    engine.run(Copying(), "nguyen-1", budget=5, seed=7)
    plain = np.random.default_rng((7, 1))
    assert draws == [*[plain.random()] * 2, plain.spawn(1)[0].random()]


def test_a_nodes_fields_are_attributes_that_write_through_and_survive_pickling():
    tree = engine.from_text("x0 + 2")
    tree[2].value = 3.5
    assert engine.to_text(tree) == "x0 + 3.5"
    assert pickle.loads(pickle.dumps(tree))[0].length == copy.deepcopy(tree[0]).length == 3
    assert not hasattr(tree[0], "lenght")
    with pytest.raises(ValueError, match="lenght"):
        tree[0].lenght = 1


def test_a_record_takes_no_field_that_python_could_not_read():
    with pytest.raises(ValueError, match="mean"):
        record(mean="f8")


@pytest.mark.slow
def test_a_similarity_part_gives_the_same_run_with_the_compiler_switched_off():
    program = """
import runpy, engine
tabus = runpy.run_path("sweeps/tabus.py", run_name="__main__")["Tabus"]
search = tabus(similarity="squared_error", pool_size=20, cut_points=3, fragments=2)
print(engine.run(search, "nguyen-1", 30, 0).expression)
"""
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-c", program],
            cwd=Path(engine.__file__).parent.parent,
            env=os.environ | {"NUMBA_DISABLE_JIT": setting},
        )
        for setting in "01"
    )
    assert compiled == plain
