"""Optuna: choosing trials, the journal, and the dashboard."""
