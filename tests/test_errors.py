import pytest

from fraudlang import FraudlangError


@pytest.mark.parametrize(
    ("for_command", "for_python"),
    [
        ("--base-rate takes a share.", "base_rate= takes a share."),
        ("Name them, as in --fraud 'spam*'.", "Name them, as in fraud='spam*'."),
        ("Add --engine spark, or --no-store.", "Add engine='spark', or store=False."),
        ("The model's column needs --time COL.", "The model's column needs time=."),
        ("No column '--text' for --id.", "No column '--text' for id=."),
        ("Run `fraudlang train --model DIR`.", "Run `fraudlang train --model DIR`."),
        ("There is no file a/--b.csv.", "There is no file a/--b.csv."),
    ],
)
def test_python_is_told_the_argument_and_a_terminal_the_option(for_command, for_python):
    error = FraudlangError(for_command)
    assert (error.for_command, str(error)) == (for_command, for_python)
