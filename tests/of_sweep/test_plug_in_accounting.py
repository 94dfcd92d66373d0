"""Runs from before a change in what plug-ins pay for are made again, and no others."""

from sweep.methods.engine_method import PLUG_IN_REVISIONS

from harness import ROOT, run_here, write

CLIMB = ROOT / "sweeps" / "climb.py"


def test_a_change_in_what_plug_ins_pay_for_remakes_only_their_runs(
    tmp_path, monkeypatch, runs_made
):
    entries = {"random": {}, "climb": {"use": f"{CLIMB}:HillClimb"}}
    screening = write(tmp_path, f"{CLIMB.read_text()}\nscreen = engine.predict\n", "screening.py")
    entries["screening"] = {"use": f"{screening}:HillClimb"}
    document = {"budget": 20, "problems": ["nguyen-1"], "repetitions": 1, "confirm": 0}
    document["algorithms"] = entries
    with monkeypatch.context() as earlier_release:
        earlier_release.delitem(PLUG_IN_REVISIONS, "plug-in accounting")
        run_here(document, tmp_path / "out")
    for remade in (["screening"], []):
        runs_made.jobs.clear()
        run_here(document, tmp_path / "out")
        assert [job.entry for job in runs_made.jobs] == remade
