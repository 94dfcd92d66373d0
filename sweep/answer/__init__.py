"""What a sweep's rows say: verdicts, the settings to use, and the formula to offer."""

from sweep.answer.summary import find_answer

__all__ = ["find_answer"]
