import tomllib

from packaging.requirements import Requirement

from harness import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_a_pyarrow_that_mlflow_and_streamlit_accept_is_allowed():
    assert "26.0.1" in ALLOWED["pyarrow"]  # MLflow 3.19 and Streamlit 1.69 need one below 27.


def test_no_requests_that_warns_about_our_chardet_is_allowed():
    assert "2.32.5" not in ALLOWED["requests"]
