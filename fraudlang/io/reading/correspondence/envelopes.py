"""A message's sender and recipients, and whom it is to be listed under."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

# Where mailing lists have their bounces sent.
_LIST_OWNER = re.compile(r"^owner-|-(?:admin|bounces?|owner|request|return)\b[^@]*(?=@)")


class Envelope(NamedTuple):
    sender: str
    recipients: frozenset[str]
    reply_to: tuple[str, ...]
    return_path: str

    def author(self, lists: Collection[str]) -> str:
        """Give the address that gets the replies, since anybody can write any sender.

        A mailing list asks for the replies to its members' mail, which stays theirs.
        """
        if not self.reply_to or self.sender in self.reply_to:
            return self.sender
        others = (each for each in self.reply_to if not (each in lists or self.went_by(each)))
        return next(others, self.sender)

    def went_by(self, address: str) -> bool:
        """Whether the message was sent to this address, or passed on by it as by a list."""
        # A list may put itself as the sender, and its member among the recipients.
        is_addressed = address in self.recipients and self.sender not in self.recipients
        return is_addressed or address == _LIST_OWNER.sub("", self.return_path) != self.return_path


def mailing_lists(envelopes: Iterable[Envelope]) -> set[str]:
    """Find the addresses that several senders' mail both went by and names for replies."""
    posts = {
        (address, envelope.sender)
        for envelope in envelopes
        for address in envelope.reply_to
        if address != envelope.sender and envelope.went_by(address)
    }
    members = Counter(address for address, _ in posts)
    return {address for address, count in members.items() if count > 1}
