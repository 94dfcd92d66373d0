"""Computing and scoring trees within a budget. All algorithms get their speed from here."""
