SELECT cut_points, fragments, pool_size, pow(10, score) AS error, cpu_seconds
FROM trials WHERE algorithm = 'tabu' ORDER BY score LIMIT 5;

SELECT algorithm, role, problem, median(test_r2) AS test_r2, avg(success::INT) AS success
FROM runs WHERE phase = 'confirm' AND attempt = (SELECT max(attempt) FROM runs)
GROUP BY ALL ORDER BY ALL;

SELECT algorithm, role, median(nmse) AS nmse
FROM (SELECT run_id, algorithm, role, arg_max(train_nmse, evaluations) AS nmse
      FROM traces WHERE phase = 'confirm' AND evaluations <= 5000 GROUP BY ALL)
GROUP BY ALL ORDER BY ALL
