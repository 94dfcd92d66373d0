"""The figures that the two papers print."""

# Kronberger and Beham, Table 3: GP with offspring selection, random tabu, semantic tabu.
TABU_TABLE_3 = {
    "keijzer-1": (0.9552, 0.7141, 0.7594),
    "keijzer-4": (0.1612, 0.0678, 0.1183),
    "keijzer-5": (1.0000, 0.9931, 0.9966),
    "keijzer-6": (1.0000, 0.4901, 0.5911),
    "keijzer-7": (0.9999, 0.2867, 0.1849),
    "keijzer-8": (0.9732, 0.9726, 0.9789),
    "keijzer-10": (0.9990, 0.9768, 0.9784),
    "keijzer-11": (0.9787, 0.9581, 0.9435),
    "keijzer-12": (0.9995, 0.9692, 0.9534),
    "keijzer-13": (0.8976, 0.7491, 0.6763),
    "keijzer-14": (0.9793, 0.8000, 0.8206),
    "keijzer-15": (0.9771, 0.9449, 0.9397),
    "nguyen-1": (1.0000, 0.9879, 0.9975),
    "nguyen-2": (1.0000, 0.9504, 0.9929),
    "nguyen-3": (1.0000, 0.9903, 0.9963),
    "nguyen-4": (1.0000, 0.9909, 0.9925),
    "nguyen-5": (1.0000, 0.9726, 0.9598),
    "nguyen-6": (1.0000, 0.9780, 0.9522),
    "nguyen-7": (1.0000, 0.9863, 0.9717),
    "nguyen-8": (0.9999, 0.9877, 0.9602),
    "nguyen-9": (0.9993, 0.9961, 0.9962),
    "nguyen-10": (0.9998, 0.9960, 0.9962),
}

# Boudouaoui and Habbi, Table III: per cent of runs that succeed.
ABCP_COLONIES = 250, 150, 100
ABCP_TABLE_III = {
    "abcp-f1": (94, 92, 90),
    "abcp-f2": (56, 46, 42),
    "abcp-f3": (46, 26, 26),
    "abcp-f4": (14, 18, 18),
}

# SRBench (La Cava et al., 2021), Operon without noise: the shares of its runs that are solved, and
# that have a test R² above 0.999. Each problem had ten runs.
SRBENCH_OPERON = {"feynman": (0.166, 0.852), "strogatz": (0.114, 0.864)}
