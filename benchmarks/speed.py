"""`make bench`: writes tables of docs/performance.md, and ends with the figures beside targets.

Names on the command line select some of the tables.
"""

import os
import sys
from pkgutil import resolve_name

from benchmarks.printing import Headline, markdown, put_in_docs

# By name, since a measured process imports this file anew, and its memory must not hold the peers.
TABLES = {
    "engines": "benchmarks.engines:engine_table",
    "parts": "benchmarks.parts:parts_table",
    "plug-ins": "benchmarks.plug_ins:plug_in_table",
    "fit": "benchmarks.fit_speed:fit_table",
    "large": "benchmarks.large_data:large_data_table",
    "waiting": "benchmarks.waiting:waiting_table",
    "chores": "benchmarks.chores:chores_table",
    "overhead": "benchmarks.overhead:overhead_table",
    "reports": "benchmarks.reports:report_table",
    "scale": "benchmarks.scale:scale_table",
    "cores": "benchmarks.cores:cores_table",
}

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    headlines = []
    for name in sys.argv[1:] or TABLES:
        measured = resolve_name(TABLES[name])()
        put_in_docs("performance.md", name, measured.table)
        headlines += measured.headlines
    print(markdown(Headline._fields, headlines))
