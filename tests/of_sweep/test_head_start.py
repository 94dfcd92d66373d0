"""What a report needs is imported while the workers start, at no risk to the runs."""

import signal
from unittest.mock import patch

import pytest

import sweep
from sweep.report import head_start

from harness import one_ray

TINY = {"budget": 9, "problems": ["koza-1"], "confirm": 0, "algorithms": {"random": {}}}


@pytest.mark.slow
def test_only_a_sweep_with_a_report_imports_ahead_and_a_failure_costs_no_run(tmp_path):
    with one_ray(1), patch.object(head_start, "import_module", side_effect=ImportError) as ahead:
        sweep.run(TINY, tmp_path / "without", workers=1, report=False, quiet=True)
        assert not ahead.called
        results = sweep.run(TINY, tmp_path / "with", workers=1, quiet=True)
    assert ahead.call_count == 1
    assert results.is_finished
    assert (tmp_path / "with" / "report" / "index.html").exists()


def test_ctrl_c_waits_until_all_is_imported(request):
    imported = []

    def interrupted(name):
        signal.raise_signal(signal.SIGINT)
        imported.append(name)

    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with patch.object(head_start, "import_module", interrupted), pytest.raises(KeyboardInterrupt):
        head_start.import_ahead()
    assert tuple(imported) == head_start._MODULES
