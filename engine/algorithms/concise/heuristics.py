"""The record of the chances and thresholds of `concise`, in the order in which a run meets them.

A chance is from 0 to 1. A span is two ends, between which a number is drawn on a logarithmic scale.
An error is the share of the target's variation that a formula leaves. A change here moves rows.
The prices of a formula's parts are in `cost`, and the weights of the moves in `moves`.
"""

import math
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

Group = TypeVar("Group")


def _for_kernels(group: Group) -> Group:
    """Numba reads no attribute of a class, but takes those of a module for constants."""
    module = ModuleType(__name__)
    vars(module).update(vars(group))
    return cast(Group, module)


def _weighted(weights: dict[float, int]) -> Any:
    """Values to draw from, each as often as its weight says."""
    return np.repeat(np.array(list(weights), float), list(weights.values()))


class Reading:
    """What the table's own numbers are taken to show."""

    ROWS = 1000  # These show how a column was made.
    LARGE_OFFSET = 5  # An input that is so many times its range from 0 gets a shifted copy.
    FEWEST_DISTINCT_ROWS = 5  # From fewer, no formula could be told from luck, so copies stay.
    FEW_LEVELS = 4  # A target with no more, such as 0 and 1, was not rounded from anything.
    MOST_DECIMALS = 10  # Rounding to more adds no error that matters.
    FINE_ROUNDING = 1e-3  # Of a column's deviation. Coarser values may be settings or counts.
    MOST_ROUNDING_ERROR = 1e-5  # Fine rounding leaves no larger error.
    FAR_BELOW_ROUNDING = 0.01  # Proves inputs exact. Rounded ones leave a third of their bound.
    FEWEST_DIFFERENCES = 10  # Fewer could match the target by luck.
    DIFFERENCE_MATCH = 0.3  # The target may miss a difference by this share of its truncation.
    BEYOND_TRUNCATION = 0.1  # The share of a law's error that may remain once that is corrected.


class Searching:
    """How many rows judge the finds, and when a run ends."""

    ROWS_FOR_A_PICKED_INPUT = 3  # Of the linear model, where not all fit in. Picking flatters them.
    FIRST_ROWS = 1000  # These judge until the error stops falling.
    MOST_ROWS = 10_000  # Further rows would hardly change which formula is chosen.
    PROGRESS = 0.7  # The error still falls if it comes down to this share
    LEAST_WAIT = 60_000  # within so many evaluations, or as many as were made before.
    NOISELESS = 1e-7  # Below this error, more rows show nothing new.
    WALKS_TO_SHORTEN = 10  # An exact formula gets these, times 1 + the square of its constants.
    ROWS_FOR_A_CONSTANT = 2  # With no more, an exact fit proves nothing.


class Samples:
    """The rows of one walk. Few show an exact law, and it takes many to see through noise."""

    PRECISE = 1e-4  # The best formula's error, below which the data count as precise.
    PRECISE_SIZES = 32, 48, 48, 64
    NOISY_SIZES = 48, 64, 64, 96, 128, 256, 512
    RELATIVE = 0.5  # The chance that small targets weigh more, which shows a product's structure.
    SOFTENINGS = 0.1, 0.3, 1  # In median targets. One is added to each target before it divides.
    FLATTERY = 2  # A fitted constant lowers a sample's error by about this over its rows (Akaike).
    LUCK = 4  # Errors that differ by this over its rows may be in the other order on all rows.


class Plans:
    """What one walk may use. With everything at hand, a close approximation soon traps it."""

    POLYNOMIAL = 0.12  # The chance of sums and products alone,
    ALGEBRAIC = 0.25  # and of brackets, quotients and roots too. The other walks draw functions:
    FUNCTIONS = (("sin cos", 0.6), ("exp", 0.5), ("log", 0.3), ("tanh", 0.15), ("abs", 0.1))
    RARE_FUNCTIONS = 0.4  # All others share this, so one that a user picks out is drawn often.
    QUOTIENTS = 0.9  # The chances that exponents may be negative,
    ROOTS = 0.6  # halves,
    REAL_POWERS = 0.25  # and any number.
    POLES = 0.3  # The chance that a divisor may pass through 0.
    MENTOR_SHARES = 0.0, 0.2, 0.5  # Of the pool, for pieces of one formula of the front.
    PRICES = 0.005, 0.4  # The span of what a unit of cost is worth in ln(error).
    COST_LIMITS = 13, 15, 18, 22, 27, 34
    NESTING_LIMITS = 1, 2, 2, 3


class Starts:
    """Where a walk begins. The setting `fresh_starts` is the chance that it ignores the front."""

    POLISHING = 0.6  # The chance that it begins at the best formula anyway, once that is exact.
    FRAGMENT = 0.4  # The chance that a fresh start is a fragment, and not a constant.
    BEST = 0.35  # The chance that another is the best formula, and not any of the front,
    TERM_LOST = 0.4  # and that it loses a term first.
    ROOM_TO_GROW = 4  # The cost that it may gain, even beyond its plan's limit.


class Following:
    """When a walk follows a lead, and how it looks for the sum within a function."""

    CHANCE = 0.25
    NOISY = 0.1  # From this error on, undoing a function mostly distorts the noise.
    CHANCE_IN_NOISE = 0.04  # But what looks like noise may be a wave.
    CHANCE_WITH_A_TAIL = 0.6  # At any error, while a few rows miss by far more than most:
    LONG_TAIL = 8  # by so many times the median. With normal noise it is 3.
    DEPTHS = 0, 0, 0, 1, 1, 1, 2, 3  # How many of its functions are undone, each within the last.
    STRAIGHTENING = 0.5  # The chance that the sum there is straightened before the walk,
    WAVE = 0.4  # and that a wave is looked for first.
    SIZES = 48, 64, 64, 96  # Of its sample.
    POLES = 0.5  # A further chance that a divisor may pass through 0.
    SOFTENINGS = 0.3, 1, 3  # In median misses. One is added to each miss before it divides.

    ROWS = 200  # These rank the leads, and are straightened.
    BULK = 0.25, 0.8  # The quantiles of the misses between which they count,
    TAIL = 0.97  # and the one at which the tail is read.
    PRICE = 0.1  # Of a unit of a lead's cost, in the mean of ln(miss²) over the bulk.
    SAME_COST = 3  # A family keeps its best lead, and each next best that is so much cheaper.
    BEST = 0.7  # The chance that the most promising lead is followed, and not any,
    PRICES = 0.15, 1.5  # at a price of this span. A short lead is more often free of mimicry.
    PATIENCE = 0.7  # Times ln(1 + the walks that a lead has had), which is added to its score.

    BESIDE_TERMS = 0.85  # The chance that some terms stay outside a new function:
    SURE_SIZES = 0, 3, 10, 30  # those that are so many times the median miss,
    ONLY_PLAIN = 0.5  # and with this chance only products of inputs.
    SNAPPED = 0.6  # The chance that a lead's numbers are first made simple:
    SNAPPING = 0.01  # those that are within this share of a simple one.
    STEP = 0.7  # A costlier find is followed up only if it lowers the error to this share.
    LEAST_ROWS = 0.7  # The share of the rows on which it must be possible to undo a function.
    LARGEST = 1e100  # Beyond this, a square could overflow.
    FIT = 8, 0.02  # Of a whole find: the most steps, and the share that a step must gain.


class Straightening:
    """How the m, g and S are found with which the rest of a formula is m·g(S)."""

    FEWEST_ROWS = 20  # On fewer, some of so many candidates would fit anything.
    MOST_INPUTS = 8  # Of a catalogue. Its size grows with their fourth power.
    MOST_MONOMIALS = 145  # That is up to degree 2 for eight inputs, and 6 for two.
    MOST_DEGREE = 6
    MOST_OWN = 8  # Of the lead's own brackets and functions, which join the catalogue.
    DRAWN_FACTORS = 20  # So many waves and the like join it too,
    DRAWN_EXPONENTS = 1.0, 1.0, 1.0, -1.0, 2.0  # with one of these.

    MOST_FACTORS = 3  # That a product has beside its inputs.
    GAIN_OF_A_FACTOR = 0.12  # The share of the error on logarithmic scales that each must remove.
    NEAR = 0.17  # A slope that is so near a whole or a half number is taken for it.
    COMMON_FACTORS = 2  # So many are drawn,
    ROUNDING = 0.1, 0.5  # by adding a number from this range to a slope's size, and rounding down.
    BRACKET_KEPT = 0.6  # The chance that a bracket may be among them.
    LEAST_AGREEMENT = 0.6  # The share of rows on which an m has the right sign, less the others'.
    SAME_AGREEMENT = 0.02  # A simpler m is taken if its own is no more than this below the best.
    RARE_EXPONENTS = 0.25, 2.0, 4.0, -2.0  # One is tried beside ±1 and ±½.

    SOFTENINGS = 1, 3  # In median targets. With less, any term with the right signs would win.
    HANDICAP = 0.02  # For each unit of a term's cost, in ln(error).
    ROUNDS = (3, 6), (4, 3), (11, 1)  # The terms that each way gains, and the ways that then go on.
    ROWS_FOR_A_TERM = 8  # A wrong one does no harm: it is idle once all right ones are there.
    PRICE = 0.03  # Of a unit of cost. It is below a lead's, since idle terms will go.
    LAST_DIGITS = 1e-11  # A miss that is a smaller share of the rest is rounding.
    GAINS_OF_A_TERM = 0.15, 0.3, 0.6  # It stays if the error would be larger by such a share.


class Periodogram:
    """How a wave of several inputs is looked for."""

    ROWS = 128
    TAIL = 0.85  # A rest may be a wave if this quantile of its sizes
    SHORT_TAIL = 2.5  # is no more times their median. For a pure wave it is 1.4.
    CLIPPING = 2  # In median sizes. Other terms may have poles.
    PHASE_STEP = 4  # In radians over an input's range, so no row is more than 1 off.
    FREQUENCIES = 25  # That is up to 16 turns.
    CHEAP = 3  # A piece of up to this cost, such as x·y, may have a whole coefficient
    WHOLES = 4  # of up to this.
    DRAWN_PIECES = 3  # So many of them may have any frequency, as all inputs do.
    PLAIN_PAIRS = 700  # So many sums of a piece and an input are drawn,
    PAIRS_OF_FREQUENCIES = 300  # and so many of two inputs at any frequency.
    BEYOND_LUCK = 1.15  # Times the highest peak that noise would have.


@_for_kernels
class Fragments:
    """What the pool is filled with: products of powers, g(a·u + b·v)ᵉ, and pieces of formulas."""

    PRODUCT = 0.35  # The chance of a product,
    NESTED = 0.15  # and of a g whose u is an earlier fragment. In the others, u is a product.
    TIMES_INPUT = 0.15  # The chance that g is multiplied by an input.
    PRODUCT_SIZES = _weighted({1: 1, 2: 4, 3: 2, 4: 1})
    ARGUMENT_SIZES = _weighted({1: 4, 2: 2, 3: 1})  # For the products u and v.
    BARE_ARGUMENT = 0.6  # The chance that one of a single input has no exponent.
    INPUT_EXPONENTS = _weighted({1: 6, -1: 4, 2: 2, -2: 1, 0.5: 1, 3: 1})
    BRACKET_EXPONENTS = _weighted({1: 2, -1: 3, 2: 2, -2: 1, 0.5: 1, -0.5: 1})
    WAVE_EXPONENTS = _weighted({1: 7, 2: 2, -1: 1, -2: 1})  # Other functions have none.

    SECOND_TERM = 0.4  # The chance of b·v. A bracket always has it,
    SECOND_TERM_AT_CORNER = 0.7  # and a function with a corner needs it to move that from 0.
    SECOND_PRODUCT = 0.6  # The chance that v is a product and not 1,
    SECOND_PRODUCT_OF_ONE_INPUT = 0.2  # or in a table with one input.
    PLAIN = 0.5  # The chance that a and b are plain numbers, as they often are in a law,
    PLAIN_NUMBERS = _weighted({1: 4, 2: 1, 0.5: 1})
    PLAIN_SPREADS = 0.02, 30.0  # if the standard deviation of u is between these
    ROWS_FOR_A_RADIAN = 4  # and the sample could show a wave of it.
    SPREADS = 0.4, 4.0  # Otherwise, the span of the standard deviation of a·u.
    STEEP = 0.3  # The chance that a wave or an exponential is steeper. This scans frequencies,
    STEEP_SPREAD = 3.0  # from here up to half the sample's rows.
    DECAY = 0.7  # The chance that an exponential falls.
    SECOND_SPREADS = 0.4, 2.5  # The span of the standard deviation of b·v, over that of a·u.
    OFFSETS = 0.03, 5.0  # The span of b over the size of a·u, where the sum should keep its sign.

    PIECES = 64  # The pool's places for pieces of the current formula,
    PIECES_FOR_A_PART = 4  # of which a short one needs fewer.
    PIECE_POWERS = _weighted({1: 5, -1: 2, 2: 1})
    PIECE_ROOT = 0.5  # The chance that a piece loses its exponent, as x/y for x³/y³,
    FUNCTION_OF_PIECE = 0.6  # and that it becomes the u of a g.
    HANDICAP = 0.3  # The share of a fragment's price that counts against it in a scan.


@_for_kernels
class Edits:
    """How the moves vary a formula."""

    NEGLIGIBLE = 0.01  # Of the error. Terms that contribute less are also dropped all at once.
    GROUPING = 0.5  # The chance that terms are first put in a bracket, to be moved as one,
    GROUPING_ALL = 0.6  # that these are all terms,
    GROUPING_EACH = 0.6  # and otherwise that each is among them.
    EXPONENTS = _weighted({1: 2, -1: 3, 0.5: 1, -0.5: 1, 2: 1, -2: 1})  # For a new bracket.
    CORRECTIONS = 3  # How many of them T·(1 + c·f)ᵉ tries.
    CAUTIOUS_START = 0.7  # The chance that c starts as if fitted alone, and not with all others.
    ALL_FACTORS = 0.5  # The chance that a term is wrapped whole, and not some of its factors.
    EXPONENT_OUTSIDE = 0.5  # The chance that xᵉ is wrapped as (x + c·f)ᵉ, with its own e.
    BENDS = 0.1, 1.5  # The span of k·u on a random row, where u becomes g(k·u)/k.
    STEPPING = 0.3  # The chance that an exponent takes a step, as an input's always does,
    HALF_STEP = 0.3  # and that the step is ½ and not 1.
    SLOPE_KEPT = 0.7  # The chance that a bracket keeps its slope under a new exponent.
    EXPONENT_LOST = 0.7  # The chances that a changed function loses its exponent,
    CONSTANT_LOST = 0.6  # that it loses its constant term,
    RETUNING = 0.5  # and that its sum is multiplied:
    OCTAVE = 0.5  # with this chance by ½ or 2,
    RETUNINGS = 0.3, 3.0  # and otherwise by a number of this span.
    MOST_NEW_EXPONENTS = 9  # That one move fits. Many more would fit any small sample.
    ROUNDING_TO_HALVES = 0.5  # The chance that they are rounded so, and not to whole numbers.


@_for_kernels
class Walks:
    """How far a walk goes, and how long it fits."""

    MOST_MOVES = 60
    PROGRESS = 0.02  # What a move must gain in score, or it counts against `patience`.
    LARGEST_EXPONENT = 12
    CANDIDATE_FIT = 10, 0.02  # The most steps, and the share of the error that a step must gain.
    CURRENT_FIT = 20, 1e-3  # The same, for the formula that the walk has moved to.


class Varying:
    """How the variants of a good formula are tried."""

    ROWS = 200  # Of the sample that they are fitted to.
    FIRST_WALKS = 3  # Before these are done, the best formula is not worth varying.
    FIRST = 0.4  # The chance that the best one still waiting goes next. Or else the better of two.
    MOST_PARTS = 30  # A longer formula has very many variants, and is seldom near a law.
    FIT = 25, 2e-3  # The most steps, and the share of the error that a step must gain.
    STARTS = 2  # A structure is fitted so often, since a fit depends on where it begins.
    PRICE = 1.0  # Of a unit of cost, in nats. It is low, since a second step may shorten a variant.
    FOLLOWED = 2  # So many of the best variants are varied again,
    MOST_FINDS = 8  # and so many of all may go to the archive.
    SHARE = 0.15  # Of a run's evaluations, at most.
    COMMON_EXPONENTS = -2.0, -1.0, -0.5, 0.5, 1.0, 2.0, 3.0
    NEAREST_EXPONENTS = 2  # So many of them are tried in the place of another.
    EXPONENTS_FOR_EXP = -1.0, -2.0, 2.0  # The e of the (1 + u/e)ᵉ that are tried for exp(u).
    EXPONENTS_FOR_A_SERIES = -1.0, -0.5, 0.5  # The same, for 1 + u.
    SMALL_RATIO = 1.0  # Two terms may begin a series if the second is no larger at the centre.
    MOST_SERIES = 120  # Of one formula. A long sum has very many pairs of terms.
    RATE_SPLIT = 2.0  # The two rates that are tried for one are so much quicker and slower.
    SMALL_EXPONENT = 0.5  # Up to this, a power may be a logarithm.
    TINY_EXPONENT = 0.05  # Where the fit of a power that was a logarithm begins.


class Keeping:
    """What the archive keeps."""

    REJUDGE_BELOW = 0.5  # A structure is judged again only with this share of its earlier error.
    HOPELESS = 1.5  # A fit gives up if it will stay at this multiple of the front's error.
    SAME_ERROR = 1e-3  # If tidying changes the error by a smaller share, the probes still hold.
    FRONT_STEP = 0.99  # A costlier formula must lower the error to this share.
    SAME_SCORE = 1e-6  # The best formula stays unless another gains more.
    UNSAFE_ERROR = 3.0  # An unsafe formula's error counts so many times.
    LAW = 10.0  # A formula of up to this cost is short enough to be a law, even with a pole.


class Rivalry:
    """Which other forms the rows cannot tell from the best. Differences are in nats."""

    MOST_RIVALS = 5  # Nobody reads more.
    RUNNERS_UP = 16  # They are chosen from so many, since most turn out to be alike.
    MARGIN = 12.0  # In score: about two more constants, with what they multiply.
    TOLD_APART = 4.0  # In misfit. The rows then favour the best formula by over 50 to 1.
    LIVE_TERM = 3.4  # What a term gains in misfit if it lies 2.6 standard errors from 0.
    ROWS = 200  # On these, a form contains another if it can be fitted to its values,
    SAME_VALUES = 1e-4  # up to a squared error of this share of one row's noise.
    MIMICKING_FIT = 20, 0.05  # The most steps, and the share of the error that a step must gain.


class Scores:
    """What a formula pays beside its error and its cost, in nats."""

    COST = 1.3  # For each unit, and ln(rows)/4 more.
    UNSAFE = 40.0  # Beyond what `Keeping.UNSAFE_ERROR` comes to. No safe formula pays more.
    NOISY_POLE = 2.0  # So many times as much is added, in full from the error `NOISY` on.
    POLE_BEYOND = 4.6  # For a reader. It is what a safe law pays that grows fast,
    NOISY_POLE_BEYOND = 60.0  # and up to so much more from `NOISY` on, where few poles are real.
    WAVE = 2.0  # Times ln(1 + its turns). A quick one has many frequencies to choose from.
    UNSEEN_WAVE = 20.0  # For one in a divisor, which would repeat a peak beyond the rows.
    CANCELLING = 1.0  # Times ln(cancellation). Large terms that cancel can mimic any curve.
    DELICATE = 30.0  # A constant is, if 1% more of it moves the formula by 30% of its deviation.
    DELICACY = 2.0  # Times the logarithm of how much more delicate than that it is.
    NEAR_OVERSHOOT = 3.0  # For each range of the target beyond the first.
    FAR_OVERSHOOT = 2.0  # Times its logarithm, from 1, which a line stays below,
    OVERSHOOT_OF_A_LAW = 10.0  # up to this. Many laws end somewhere, as √(1 - v²/c²) does.
    LARGEST_OVERSHOOT = 300.0  # Up to this one,
    DOUBT = 20.0  # so many logarithms are added where the next row may be unlike all before it:
    NOISY = 0.05  # from this error on,
    FEW_ROWS = 500  # and up to these rows.
    UNUSUAL_SPELLING = 1e-3  # It only decides between two spellings of one cost.
    PLAIN_DISCOUNT = 0.9  # On the cost of a term such as 2·x or 2·x². There are few to try.


class Noise:
    """When the noise is taken to be other than even. Prices are in nats."""

    RELATIVE = 3.0  # The price of taking it to be in proportion to the target.
    WIDE_TARGET = 4  # That needs a target whose largest size is so many times its least.
    MOST_RELATIVE = 0.25  # It also needs errors that are no larger shares of the target.
    MANY_ROWS = 1000  # On more, a second fit takes long.
    NEAR_MISS = 20.0  # It is then made only while relative noise comes so near for the best one.

    WRONG_ROWS = 3.0  # The price of taking any rows to be wrong.
    MOST_WRONG_ROWS = 0.1  # As a share of all.
    MOST_ERROR_OF_THE_REST = 0.1  # The share of the other rows' variation that may be left.
    NEIGHBOURS = 2  # The nearest rows that are looked at, beside one that misses by far.
    MISS_OF_A_NEIGHBOUR = 3.0  # In standard deviations. Beyond it, the two show a signal.
    REFITS = 3  # Each can show further wrong rows.


class Snapping:
    """When a fitted number is taken for a simple one."""

    _FRACTIONS = 1 / 2, 3 / 2, 5 / 2, 1 / 3, 2 / 3, 4 / 3, 1 / 4, 3 / 4
    COEFFICIENTS = sorted([*range(1, 11), *_FRACTIONS, math.pi / 2, math.pi, 2 * math.pi])
    EXPONENTS = sorted([*range(13), *_FRACTIONS, 7 / 2, 5 / 3])
    REACH = 2.6  # In standard errors. A true value lies further off once in a hundred times.
    VAGUEST_ONE = 0.1  # The largest standard error with which a hit means something: for ±1,
    VAGUEST_EXPONENT = 0.1  # for a whole or a half exponent,
    VAGUEST_FRACTION = 0.015  # for a third or a quarter as an exponent, which lie close together,
    VAGUEST_WHOLE = 0.02  # for a whole number or ½,
    VAGUEST_OTHER = 0.003  # and for the many others, as a share.
    MOST_LOSS = 0.002  # Of R². A snap that loses more, in very noisy rows, is luck and no law.
    LUCK = 0.4  # A snap earns at most ln(this over the standard error).

    SCATTERS = 30  # Conventions take a constant to be off by so many times √(error / rows),
    TOLERANCES = 1e-8, 0.1  # within these limits.
    SMALL_PHASE = 0.3  # In radians. What is left of a phase should be smaller,
    PRECISE_PHASE = 1e-4  # or else whole, if the tolerance is below this.


@_for_kernels
class Probing:
    """Where a formula is tried beyond its rows, and what makes it unsafe."""

    POINTS = 512  # Of each kind.
    INNER_POINTS = 4096  # Among the rows, for a law with a pole beyond them.
    NEAR_MARGIN = 0.15  # Of an input's range, on each side.
    FAR_MARGIN = 0.5  # The same, for new records in a small table.
    FAR_ROWS = 100  # In a larger one, it is this number over the rows,
    RECORD_GAPS = 1.5  # or so many times the last record's lead
    RUNNER_UP = 3  # over the value that is so many places behind.
    AT_A_RECORD = 0.1  # The chance that a far point has an input at each new record,
    AS_IN_ITS_ROW = 0.4  # and as it was. Otherwise it is from another row.
    NEAREST_TO_ZERO = 0.7  # An input or a gap that keeps its sign comes only this much nearer to 0.
    LEAST_BREAKS = 3  # Where luck would break an order in so many rows, it keeps it one time in 20.
    AIMING_ROUNDS = 2  # Steps of the secant method towards a factor's zero.
    BLOW_UP = 10  # The overshoot that is unsafe, in ranges of the target.
    CANCELLED = 3e-4  # A divisor that is a smaller share of its terms counts as 0.
    MANY_DECADES = 4  # Of the target. Fewer may come from one row that lies near 0 by chance.
