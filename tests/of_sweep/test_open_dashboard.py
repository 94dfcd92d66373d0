"""A dashboard that stays open in a browser while its sweep is changed."""

import re

from harness import Launched, run_here
from known import known

PATIENCE = 60_000  # Milliseconds.
LABEL = "#graph-hyperparameter-importances .bartext"
# Whether the label's last digit is drawn. What is clipped is not found at its place.
SHOWS_ITS_END = """label => {
  label.scrollIntoView({block: "center"});
  label.style.pointerEvents = "all";
  const box = label.getBoundingClientRect();
  return document.elementsFromPoint(box.right - 2, box.top + box.height / 2).includes(label);
}"""


def test_importance_is_labelled_in_full_and_a_changed_sweep_replaces_the_plots(browser, tmp_path):
    out = tmp_path / "out"
    settings = {"x": [0.1, 0.3, 0.5, 0.7], "idle": [0.1, 0.5, 0.9]}
    run_here(known(tmp_path, settings, repetitions=2, confirm=0), out)
    page = browser.new_page(viewport={"width": 900, "height": 900})

    def wait_for_trials(count):
        plotted = "window['plot-history']?.data?.find(each => each.x.length)?.y.length"
        page.wait_for_function(f"() => {plotted} == {count}", timeout=PATIENCE)

    with Launched(tmp_path, "dashboard", out, "--port", 0) as server:
        server.until(lambda: "Ctrl-C" in server.output)
        page.goto(re.search(r"http://\S+", server.output)[0] + "dashboard/studies/0")
        wait_for_trials(12)
        assert page.locator(LABEL).last.evaluate(SHOWS_ITS_END, timeout=PATIENCE)

        run_here(known(tmp_path, {"x": [0.2, 0.4, 0.6]}, repetitions=2, confirm=0, seed=1), out)
        wait_for_trials(3)
