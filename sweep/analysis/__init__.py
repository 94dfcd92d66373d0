"""What a sweep's rows say: SQL views, statistics, verdicts, and the formula to offer."""
