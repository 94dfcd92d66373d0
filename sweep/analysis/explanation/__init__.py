"""Which settings matter: confirmed by ablation, and explored on the search's surface."""
