"""Whose winner is best for the same runs: symsweep's, irace's, or plain Optuna TPE's?"""
