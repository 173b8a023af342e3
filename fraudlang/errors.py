"""The exceptions that users are meant to see."""

import os
import re

# Set in processes whose errors reach the user as text, by way of another process.
RELAYED_VARIABLE = "FRAUDLANG_RELAYED_ERRORS"

_SWITCHES = {
    "--from-store": "from_store=True",
    "--fine-tune": "fine_tune=True",
    "--no-store": "store=False",
    "--header": "header=True",
    "--no-header": "header=False",
    "--known-header": "known_header=True",
    "--known-no-header": "known_header=False",
    "--no-mail": "mail=False",
    "--leaky-mail": "leaky_mail=True",
    "--topic-masked": "topic_masked=True",
    "--balances": "balances=True",
    "--withdraw": "withdraw=True",
    "--write": "write=True",
}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_CHOICES = r"spark|pooled|stanza|builtin|default|point|comma|\w+-first"
_CHOICES += r"|cp1252|latin-1|utf-8|utf-16[\w-]*"
_OPTION = re.compile(
    rf"{_QUOTED}|`[^`]*`|pg_dump --schema|(?<![\w/.-])(?P<flag>--[a-z]+(?:-[a-z]+)*)"
    rf"(?: (?:(?P<quoted>{_QUOTED})|(?P<choice>{_CHOICES})\b|[A-Z]{{2,}}\b))?"
)


class FraudlangError(ValueError):
    """A problem that the user can fix. The message names the cause and the next step.

    Write the message with the command's options, as in `--base-rate`. `for_command` keeps those,
    and `str` turns them into Python's arguments, as in `base_rate=`.
    """

    @property
    def for_command(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        if RELAYED_VARIABLE in os.environ:
            return self.for_command
        return _OPTION.sub(_as_argument, self.for_command)


class Unavailable(FraudlangError):
    """Something failed that may well work a little later, such as the database."""

    for_caller = "The database is not available. Nothing is lost by sending the request again."


def _as_argument(found: re.Match[str]) -> str:
    if not (flag := found["flag"]):
        return found[0]  # the user's own text, or a command to type
    value = found["quoted"] or (repr(found["choice"]) if found["choice"] else "")
    return _SWITCHES.get(flag, f"{flag[2:].replace('-', '_')}={value}")
