"""The formulas at the top of the page, in a browser."""

import numpy as np

import sweep

from harness import run_here

NAMES = ["wind", "pump", "flow", "drag"]


def test_the_first_files_lead_with_a_formula_to_copy_and_the_others_are_linked(
    browser, blank_figures, tmp_path
):
    x = np.linspace(1, 5, 24)
    problems = [
        {"name": name, "data": {"speed": x, "y": x * x + n}, "target": "y"}
        for n, name in enumerate(NAMES)
    ]
    document = {"budget": 50, "repetitions": 1, "confirm": 2, "algorithms": {"random": {}}}
    run_here(document | {"problems": problems}, tmp_path / "out", report=True)
    page = browser.new_page()
    page.goto((tmp_path / "out/report/index.html").as_uri())

    assert page.locator("main > h3 a").all_inner_texts() == NAMES[:3]
    page.locator("main > .as-text code").first.click()
    formula = sweep.load(tmp_path / "out").best_formula("wind")
    assert page.evaluate("getSelection().toString()") == f"y = {formula}"

    page.get_by_text("One more data file has its formula").get_by_role("link").click()
    assert page.locator(".problem > summary", has_text="drag").is_visible()
