"""`symsweep dashboard`: Optuna Dashboard on a results folder."""

from pathlib import Path

from sweep.results import Results
from sweep.store.manifest import Manifest
from sweep.tuning.study.dashboard import serve


def serve_dashboard(folder: Path, port: int) -> None:
    # An older release wrote its own answer into the studies' notes, and today's may differ.
    is_older = Manifest.read(folder).is_older
    serve(folder, port, Results(folder).study_notes() if is_older else {})
