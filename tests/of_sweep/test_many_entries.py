"""A sweep's own work grows with its entries, and not with their pairs."""

from unittest.mock import patch

from sweep.analysis import verdicts
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, Writer

from harness import run_here


def study(entries):
    algorithms = {f"e{n}": {"use": "random", "max_length": 5 + n} for n in range(entries)}
    keys = {"budget": 10, "problems": ["koza-1"], "repetitions": 1, "confirm": 2}
    return keys | {"algorithms": algorithms}


def test_the_manifest_is_not_written_for_each_entry_and_pairs_wait_to_be_asked_for(tmp_path):
    with (
        patch.object(Manifest, "write", autospec=True, side_effect=Manifest.write) as write,
        patch.object(Writer, "keep_up"),  # It goes by the clock.
        patch.object(verdicts, "judge_entries", wraps=verdicts.judge_entries) as judge,
    ):
        results = run_here(study(48), tmp_path / "out")
        assert write.call_count < 40
        assert not judge.called
    answer = results.conclusions
    assert answer.finished
    assert len(answer.comparisons) == 48 * 47 // 2
    assert {each.judgement.repetitions for each in answer.comparisons} == answer.pairs.repetitions


def test_no_row_is_on_disk_before_the_decisions_that_led_to_it(tmp_path):
    out, write, seen = tmp_path / "out", Writer._write, set()

    def checked(*arguments, **options):
        write(*arguments, **options)
        manifest = Manifest.read(out)
        for row in Snapshot.of(out, manifest.settings).table().to_pylist():
            if row["phase"] == "confirm":
                assert "race" in manifest.track(row["algorithm"])["decided"]
                seen.add(row["algorithm"])

    with patch.object(Writer, "_write", checked):
        run_here(study(16), out)
    assert len(seen) == 16
