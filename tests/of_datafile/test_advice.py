"""A refusal names the reader's options as the caller's user types them."""

import pytest

from sweep.data.datafile import COMMAND_LINE, read_table
from sweep.errors import InputError

ROWS = "".join(f"{n},{2 * n}\n" for n in range(1, 13))


def refusal(text, target, **options):
    with pytest.raises(InputError) as raised:
        read_table(text.encode(), "{data}.csv", target, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "target", "in_a_file", "as_an_option"),
    [
        (ROWS, "y", "header = N", "--header N"),
        ("a,b\nc,d\n" + ROWS, 1, "header = false", "--header 0"),
        ("x,y\n" + ROWS + "3,{many}\n", "y", "`target` and `inputs`", "--target and --inputs"),
    ],
)
def test_advice_is_in_the_callers_spelling(text, target, in_a_file, as_an_option):
    assert in_a_file in refusal(text, target)
    spelled = refusal(text, target, spelling=COMMAND_LINE)
    assert as_an_option in spelled
    assert in_a_file not in spelled


def test_a_cell_that_reads_like_advice_is_quoted_as_it_is():
    message = refusal("x,y\n" + ROWS + "3,header = {sheet}\n", "y", spelling=COMMAND_LINE)
    assert "'header = {sheet}'" in message
