"""The one exception that users are meant to see."""


class FraudlangError(ValueError):
    """A problem that the user can fix. The message names the cause and the next step."""
