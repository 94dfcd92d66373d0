"""Optuna Dashboard in a browser, while a sweep runs on Ray and after it."""

import json
import re
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

import sweep

from harness import Launched, run_here, saved, write
from known import KNOWN

ENTRY = '<script>alert("e")</script> *a*b* ```'
SWEEP = f"""
budget = 100
problems = ["nguyen-1"]
objective = "train_error"
repetitions = 2
confirm = 6

[algorithms.'{ENTRY}']
use = "held.py:Held"
noise = 0.5
x = [0.1, 0.3, 0.5, 0.65, 0.7, 0.75]
idle = [0.1, 0.5, 0.9]
"""
# The sweep stands still in its last trial, until the test lets it go on.
HELD = f"""{KNOWN}
import os, time

@dataclass(frozen=True)
class Held(Known):
    def search(self, rng, evaluator):
        while (self.x, self.idle) == (0.75, 0.9) and not os.path.exists("GATE"):
            time.sleep(0.05)
        super().search(rng, evaluator)
"""
PATIENCE = 60_000  # Milliseconds.
LABEL = "#graph-hyperparameter-importances .bartext"
# Whether the label's last digit is drawn. What is clipped is not found at its place.
SHOWS_ITS_END = """label => {
  label.scrollIntoView({block: "center"});
  label.style.pointerEvents = "all";
  const box = label.getBoundingClientRect();
  return document.elementsFromPoint(box.right - 2, box.top + box.height / 2).includes(label);
}"""


def status(address, **request):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address, **request)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def drawn(page, plot, expression):
    """From the data of one of the page's plots, once it has any."""
    trace = f"document.querySelector('[id^={plot}]')?.data?.find(each => each.x.length)"
    # As text, which outlives the page if that reloads itself before the value is fetched.
    as_text = f"() => {{ const it = {trace}?.{expression}; return it && JSON.stringify(it); }}"
    return json.loads(page.wait_for_function(as_text, timeout=PATIENCE).json_value())


def test_the_dashboard_follows_a_sweep_on_ray_and_agrees_with_the_report(browser, tmp_path):
    write(tmp_path, HELD.replace("GATE", str(tmp_path / "open")), "held.py")
    out = tmp_path / "out"
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))
    with Launched(tmp_path, "run", write(tmp_path, SWEEP), "--out", out, "--workers", 2) as running:
        running.until(lambda: saved(out) >= 24)
        with Launched(tmp_path, "dashboard", out, "--port", 0) as server:
            server.until(lambda: "Ctrl-C" in server.output)
            address = re.search(r"http://\S+", server.output)[0]
            assert {each.laddr.ip for each in server.process.net_connections()} == {"127.0.0.1"}

            page.goto(address)
            expect(page.get_by_text("Read-only:")).to_be_visible(timeout=PATIENCE)
            page.get_by_text(ENTRY).click(timeout=PATIENCE)
            assert len(drawn(page, "plot-history", "y")) < 18
            expect(page.get_by_text("see the Note", exact=True)).to_be_visible(timeout=PATIENCE)

            (tmp_path / "open").touch()
            assert running.finish() == 0, running.output
            results = sweep.load(out)
            entry = results.answer["algorithms"][ENTRY]
            drawn(page, "plot-history", "y[17]")  # It comes without loading the page again.
            page.reload()
            winner = page.get_by_text(f"trial {entry['winner_trial']}: see the Note")
            expect(winner).to_be_visible(timeout=PATIENCE)

            def check_the_plots():
                scores = results.sql("SELECT pow(10, score) AS error FROM trials")["error"]
                assert drawn(page, "plot-history", "y") == pytest.approx(scores.to_pylist(), 1e-5)
                names, shares = (drawn(page, "graph-hyperparameter", axis) for axis in "yx")
                assert dict(zip(names, shares, strict=True)) == pytest.approx(entry["importance"])
                assert names[-1] == "x"  # The top bar.
                return drawn(page, "graph-timeline", "x")

            durations = check_the_plots()
            assert page.locator(LABEL).last.evaluate(SHOWS_ITS_END)
            assert max(durations) > 1  # Milliseconds. The page gives 1 to a trial without times.
            assert "training error" in page.inner_text("body")
            assert "Objective 0" not in page.inner_text("body")

            page.get_by_label("Log y scale").check()
            page.wait_for_function(
                "() => document.querySelector('#plot-history').layout.yaxis.type == 'log'"
            )
            assert page.locator("#plot-history .point").count() >= 18

            page.goto(f"{address}dashboard/studies/0/note")
            expect(page.get_by_text("Confirmed answer")).to_be_visible(timeout=PATIENCE)
            assert '<script>alert("e")</script> *a*b*' in page.inner_text("body")
            assert "owes partly to luck" in page.inner_text("body")

            journal = (out / "optuna.log").read_bytes()
            assert status(f"{address}api/studies/0", method="DELETE") == 403
            assert status(f"{address}api/studies/0/rename", data=b'{"study_name": "x"}') == 403
            assert status(f"{address}api/studies", headers={"Host": "example.org"}) == 403
            assert (out / "optuna.log").read_bytes() == journal

            page.goto("about:blank")  # An open page would reload itself at any moment.
            run_here(out, out)  # The journal is written anew under the dashboard.
            page.goto(f"{address}dashboard/studies/0")
            assert check_the_plots() == durations

            # A changed sweep replaces the plots of the open page.
            run_here(write(tmp_path, SWEEP.replace("0.1, 0.3, 0.5, 0.65, 0.7, 0.75", "0.2")), out)
            drawn(page, "plot-history", "y.length == 3")
