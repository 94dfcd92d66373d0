"""From the blocks that the phases ask for to spans of runs, and from ended runs to rows."""

import json
import random
import time
from collections.abc import Iterator

import numpy as np

from sweep.spec import Sweep
from sweep.spec.columns import SCORE_COLUMNS, BlockRows, Columns, Row
from sweep.store.manifest import Manifest
from sweep.tuning.blocks import Block, as_scores, note_sooner
from sweep.workers.queue import RunQueue
from sweep.workers.spans import BlockRecipe, Ended, Recipe, Span, SweepFacts

OPENING_RUNS = 8
_QUEUED = np.inf  # In a block's scores: the run has a span already.


class Dispatcher:
    """Queues the runs that a block lacks, and puts their scores in place."""

    def __init__(self, sweep: Sweep, manifest: Manifest) -> None:
        self.queue = RunQueue(sweep.entries)
        self._manifest = manifest
        self._sweep = sweep
        self._facts = SweepFacts(
            seed=sweep.keys.seed,
            with_success=frozenset(manifest.problems_with_success),
            with_truth=frozenset(manifest.problems_with_truth),
        )
        # For the blocks that have runs under way.
        self._recipes: dict[Block, Recipe] = {}
        self._blocks: dict[Recipe, tuple[Block, Row]] = {}  # With what all of its rows share.

    def queue_missing(self, block: Block) -> None:
        self.queue.add(self._missing_spans(block), block.missing)

    def promote_opening_runs(self, blocks: list[Block]) -> list[Span]:
        """Put first a few runs from across these trials and their problems, and return them."""
        blocks = random.Random(0).sample(blocks, min(len(blocks), OPENING_RUNS))
        each = -(-OPENING_RUNS // len(blocks))
        spans = []
        for turn, block in enumerate(blocks):
            for i in range(min(each, block.scores.size)):
                spot = (turn * each + i) % block.scores.size
                repetition, problem = divmod(spot, len(block.scores))
                if np.isnan(block.scores[problem, repetition]):
                    block.scores[problem, repetition] = _QUEUED
                    position = problem * len(block.repetitions) + repetition
                    spans.append(Span(self._recipe(block), range(position, position + 1)))
        self.queue.promote(spans)
        return spans

    def finish(self, ended: Ended) -> BlockRows:
        """Note how some runs have ended, and return their rows."""
        (recipe, positions), columns = ended
        block, shared = self._blocks[recipe]
        rows = BlockRows(shared, columns)
        self._complete(columns, block)
        scored = zip(
            SCORE_COLUMNS, block.by_objective, self._sweep.scoring.objectives, strict=False
        )
        for name, scores, objective in scored:
            scores.flat[positions.start : positions.stop] = as_scores(columns[name], objective)
        note_sooner(block, self._sweep, lambda: columns["trace"][0])
        block.missing -= len(positions)
        block.failed += columns["status"].count("failed")
        block.iterations += sum(rows.known("iterations"))
        seconds = rows.known("cpu_seconds")
        block.ended = time.time()
        block.began = block.began or block.ended - sum(seconds)
        self.queue.note_end(recipe.entry, len(positions), seconds)
        if not block.missing:
            del self._blocks[recipe]
            del self._recipes[block]
        return rows

    def _complete(self, columns: Columns, block: Block) -> None:
        """Add what only the sweep knows: the scores of failed runs, and which budget is meant."""
        statuses = columns["status"]
        if "failed" in statuses:
            for name, worst in self._sweep.scoring.of_a_failure(block.budget).items():
                pairs = zip(columns.get(name) or [None] * len(statuses), statuses, strict=True)
                columns[name] = [worst if status == "failed" else own for own, status in pairs]
        if len(self._sweep.entries[block.configuration.entry].budgets) > 1:
            columns["budget"] = [block.budget.evaluations] * len(statuses)

    def _missing_spans(self, block: Block) -> Iterator[Span]:
        edges = np.diff(np.isnan(block.scores.ravel()), prepend=False, append=False)
        for start, stop in np.flatnonzero(edges).reshape(-1, 2).tolist():
            yield Span(self._recipe(block), range(start, stop))

    def _recipe(self, block: Block) -> Recipe:
        if block not in self._recipes:
            configuration = block.configuration
            recipe = self._recipes[block] = BlockRecipe(
                entry=configuration.entry,
                config_id=configuration.id,
                settings=configuration.given,
                budget=block.budget,
                sweep=self._facts,
                phase=block.phase,
                attempt=self._manifest.seed_attempt(configuration.entry, block.phase),
                problems=block.problems,
                repetitions=block.repetitions,
                seed_owner=configuration.varied if block.has_own_seeds else None,
            )
            self._blocks[recipe] = block, self._shared_columns(block)
        return self._recipes[block]

    def _shared_columns(self, block: Block) -> Row:
        configuration = block.configuration
        return self._manifest.as_columns(configuration.entry, configuration.settings) | {
            "config_id": configuration.id,
            "algorithm": configuration.entry,
            "phase": block.phase,
            "trial": block.trial,
            "round": block.round,
            "role": block.role,
            "attempt": self._manifest.attempt,
            "varied": json.dumps(configuration.varied),
        }
