"""Hash words, so that a saved model can look one up without holding users' text."""

import re
from functools import lru_cache
from hashlib import blake2b

_CONTACT = re.compile(r".@|@.|://|www\.|(?:\d\D?){7}")


@lru_cache(maxsize=100_000)
def word_hash(word: str) -> str:
    """Saved models hold the results, so a change needs a new model format."""
    return blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def is_contact(word: str) -> bool:
    """Tell an address, link or long number, which could be guessed from its hash."""
    return not word.isalpha() and bool(_CONTACT.search(word))
