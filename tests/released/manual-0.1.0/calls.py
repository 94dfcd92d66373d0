import sweep
from climb import HillClimb

sweep.check_algorithm(HillClimb(mutations=2))

import pandas as pd
import sweep

frame = pd.read_csv("pump.csv")
problem = {"data": frame, "target": "head (m)", "name": "pump"}  # or {"x": array, "y": array}
document = {"budget": 5000, "confirm": 10, "problems": [problem], "algorithms": {"guided": {}}}
results = sweep.run(document, "results/pump")
print(results.best_formula("pump").predict(frame)[:3])  # by name, in any column order

import pandas as pd

runs = pd.read_parquet("results/quickstart/runs")
confirmed = runs[(runs["phase"] == "confirm") & (runs["attempt"] == runs["attempt"].max())]
print(confirmed.pivot_table("train_r2", "problem", ["algorithm", "role"], aggfunc="median"))

import engine
import sweep

results = sweep.load("results/quickstart")
print(results.answer["algorithms"]["tabu"]["verdict"])  # what summary.json holds
print(results.runs.num_rows)  # an Arrow table
print(results.sql("FROM summary").to_pylist())
print(results.studies["tabu"].best_params)  # Optuna's view: partly luck
results.figures["tabu-settings"].savefig("settings.png")  # Matplotlib
print(results.compare({"colony_size": 25}, {"colony_size": 1000})["effect"])

formula = results.best_formula("nguyen-4")  # or results.formula(run_id)
print(formula.predict([0.5, 1.0]), formula.to_sympy(), formula.to_latex())

one = engine.run(engine.Tabu(cut_points=15, fragments=7), "keijzer-1", budget=10_000, seed=0)
print(one.train_r2, one.expression)
