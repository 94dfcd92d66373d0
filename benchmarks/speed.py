"""`make bench`: writes tables of docs/performance.md, and ends with the figures beside targets.

Names on the command line select some of the tables.
"""

import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from benchmarks.cores import cores_table
from benchmarks.engines import engine_table
from benchmarks.overhead import overhead_table
from benchmarks.printing import Headline, markdown, put_in_docs
from benchmarks.reports import report_table
from benchmarks.scale import scale_table
from benchmarks.waiting import large_data_table, waiting_table

TABLES = {
    "engines": engine_table,
    "large": large_data_table,
    "waiting": waiting_table,
    "overhead": overhead_table,
    "reports": report_table,
    "scale": scale_table,
    "cores": cores_table,
}

if __name__ == "__main__":
    headlines = []
    for name in sys.argv[1:] or TABLES:
        measured = TABLES[name]()
        put_in_docs("performance.md", name, measured.table)
        headlines += measured.headlines
    print(markdown(Headline._fields, headlines))
