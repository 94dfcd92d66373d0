"""The example adapter gives its method CPU time, although that reads the wall clock."""

import shutil
import subprocess
import sys

import pytest

from harness import ROOT

# It stands in for RILS-ROLS, which takes minutes to build. A sleep stands in for a busy machine.
EXTENSION = """
#include <chrono>
#include <unistd.h>
extern "C" long milliseconds_of_a_sleep() {
    using namespace std::chrono;
    auto began = high_resolution_clock::now();
    usleep(300000);
    return duration_cast<milliseconds>(high_resolution_clock::now() - began).count();
}
"""
CODE = """
import ctypes, runpy, sys
from unittest import mock
sys.modules["rils_rols"] = sys.modules["rils_rols.rils_rols"] = mock.Mock()
runpy.run_path(sys.argv[1])
print(ctypes.CDLL("./rils_rols_cpp.so").milliseconds_of_a_sleep())
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("c++"), reason="needs a compiler")
def test_time_in_which_the_method_does_not_run_is_not_taken_from_it(tmp_path):
    build = ["c++", "-shared", "-fPIC", "-o", "rils_rols_cpp.so", "-x", "c++", "-"]
    subprocess.run(build, input=EXTENSION, text=True, cwd=tmp_path, check=True)
    command = [sys.executable, "-c", CODE, ROOT / "sweeps" / "rils_rols_adapter.py"]
    assert int(subprocess.check_output(command, cwd=tmp_path)) < 300
