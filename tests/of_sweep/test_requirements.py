import tomllib

from packaging.requirements import Requirement

from harness import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_a_pyarrow_that_mlflow_and_streamlit_accept_is_allowed():
    assert "26.0.1" in ALLOWED["pyarrow"]  # MLflow 3.19 and Streamlit 1.69 need one below 27.


def test_no_requests_that_warns_about_our_chardet_is_allowed():
    assert "2.32.5" not in ALLOWED["requests"]


def test_no_duckdb_that_prints_of_leaks_at_exit_is_allowed():
    assert "2.0.0" not in ALLOWED["duckdb"]


def test_the_tests_install_on_linux_on_arm_where_operon_has_no_wheel():
    development = map(Requirement, PROJECT["optional-dependencies"]["dev"])
    [marker] = [each.marker for each in development if each.name == "pyoperon"]
    assert marker.evaluate({"sys_platform": "linux", "platform_machine": "x86_64"})
    assert not marker.evaluate({"sys_platform": "linux", "platform_machine": "aarch64"})
