"""Runs that travel as ranges and columns are the same runs, each once."""

from hypothesis import given
from hypothesis import strategies as st

from sweep import Budget
from sweep.spec.columns import BlockRows, as_columns
from sweep.store.schema import schema_for, to_table
from sweep.workers.jobs import Job
from sweep.workers.queue import RunQueue
from sweep.workers.spans import batch_of, runs_in, split

SIZES = st.lists(st.integers(1, 9), min_size=1, max_size=5)


def spans_of(sizes):
    """Each run has its place in the whole as its seed."""
    seeds = iter(range(sum(sizes)))
    job = Job("e", {}, "p", False, 0, Budget(1, None))
    groups = [[job._replace(seed=next(seeds)) for _ in range(size)] for size in sizes]
    return [span for jobs in groups for span in batch_of(jobs)]


def seeds_in(spans):
    return [run.first_job().seed for span in spans for run in span.singles()]


@given(SIZES, st.integers(0, 50))
def test_a_split_is_that_of_the_single_runs(sizes, runs):
    front, rest = split(spans_of(sizes), runs)
    every = list(range(sum(sizes)))
    assert (seeds_in(front), seeds_in(rest)) == (every[:runs], every[runs:])
    assert all(span.positions for span in front + rest)


@given(SIZES, st.data())
def test_the_queue_hands_out_each_run_once_and_in_order_whatever_is_given_back(sizes, data):
    queue = RunQueue(["e"])
    for span in spans_of(sizes):
        queue.add(iter([span]), len(span.positions))
    made = []
    while queue.waiting:
        most = data.draw(st.integers(1, 12))
        batch = queue.take(data.draw(st.floats(0.001, 1)), most)
        assert 1 <= runs_in(batch) <= most
        ended, rest = split(batch, data.draw(st.integers(1, 12)))
        queue.give_back(rest)
        made += seeds_in(ended)
    assert made == list(range(sum(sizes)))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=4), min_size=1, max_size=4))
def test_shared_and_own_columns_give_the_rows_that_they_stand_for(blocks):
    schema = schema_for({"functions": "list of str"})
    groups, expected = [], []
    for number, failures in enumerate(blocks):
        shared = {"trial": number or None, "functions": ["+"] * number}
        own = [
            {"seed": seed, "trace": b""}
            | ({"status": "failed", "failure": "why"} if failed else {"status": "ok", "size": seed})
            for seed, failed in enumerate(failures)
        ]
        groups.append(BlockRows(shared, as_columns(own)))
        expected += [dict.fromkeys(schema.names) | shared | row | {"trace": []} for row in own]
    assert to_table(groups, schema).to_pylist() == expected
