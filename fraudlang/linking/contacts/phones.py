"""Find phone numbers, and write each as its national significant number.

No region is known, so `+44 20 7946 0958` and `020 7946 0958` can only meet at `phone 2079460958`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

_MOST_RUNS = 200  # per text
_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMERAL = re.compile("|".join(_NUMERALS), re.I | re.A)
_SPELT = re.compile(rf"\b(?:(?:{_NUMERAL.pattern}|\d)[ ,-]{{0,2}}){{9,20}}(?<=\w)\b", re.I | re.A)
_SPELT_SIGN = re.compile(rf" (?:{_NUMERAL.pattern})[ ,\d-]{{1,9}}(?:{_NUMERAL.pattern})")
_LETTER_O = re.compile(r"(?<![^\W\d])[Oo]{1,4}(?=\d)|(?<=\d)[Oo]{1,4}(?![^\W\d])")
_LETTER_O_SIGN = re.compile(r"\d(?:[Oo]|(?<=[Oo]\d))")
# Keycaps and full-width or typeset signs. The rest are dashes.
_SIGNS = {"\u20e3": "", "＋": "+", "（": "(", "）": ")", "\xa0": " ", "\u202f": " ", "\u3000": " "}
_SIGN = re.compile(f"[{''.join(_SIGNS)}－\u2010-\u2015]")

# The first character comes before the look-behinds, which lets the search skip ahead to it.
_RUN = re.compile(
    r"[+(\d](?<![$€£₦₹#/*].)(?<!\w\d)(?<!\d[.,:-].)(?<![$€£₦₹] .)"
    r"(?:[ ()./-]{0,3}\d){7,45}(?![.,:]?\d|%|\*)"
)
_PART = re.compile(r"[^ /]+")
_BEFORE_NUMBER = re.compile(r"\d{1,5} (?:0[1-9]\d+\b(?<!\b\d{4})|\(|\d{3}-\d{3}-)")
_NOT_DIGIT = re.compile(r"\D")
_NOT_PHONE = re.compile(
    r"\(?(?:\d{4}([./-])\d\d?\1\d\d?(?![\d.-])|\d\d?([./-])\d\d?\2(?:19|20)?\d\d(?![\d.-])"  # dates
    r"|[1-9]\d{0,2}(?:\.\d{1,3}){3}$|\d+\.\d+$|[1-9]\d{0,2}(?:[ .]\d{3})*[ .]\d00$"  # IPs, amounts
    r"|[1-9][\d. ]*00 ?- ?[\d. ]+00$|(?:(?:19|20)\d\d\W*){2,}$"  # ranges, years
    r"|\d\d?\.\d\d ?-|(?:\d\d?\.\d\d? )+\d\d?\.\d\d?$"  # hours, decimals
    r"|.*(?: [1-3]\d){6}"  # calendars
    r"|\d{5}-\d{4}$|(?:[1-9]\d{3}[ -])(?:\d{4}[ -]){2}\d{4}$)"  # ZIP codes, cards
)
_NUMBER_OF_THING = re.compile(
    r"\b(?:isbn|ean|upc|sku|order|invoice|ref|reference|model|part|serial|tracking|item|ticket|"
    r"batch|acc|acct|account|a/c|txn|transaction|receipt|id|pin|code|otp|imei|vat|policy|case|"
    r"bal|balance|amt|amount|usd|eur|gbp|ngn|inr|rs)"
    r"\W{0,3}(?:no|nr|num|number)?\W{0,3}(?:is\W{1,3})?$",
    re.I,
)
_CALL = re.compile(
    r"(?:\b(?:call|ring|dial|text|txt|sms|tel|fax|cell|mob|contact|whatsapp)|phone|mobile|line)"
    r"(?:\W{1,3}(?:me|us|on|at|to|is|now|no|number)){0,3}\W{0,4}$",
    re.I,
)
_DURATION = re.compile(r" \d\d?(?:/7| ?(?:hours|hrs|days|[ap]m)\b)", re.I)
_SHORT_CODE = re.compile(
    r"\b(?i:te?xt|send|reply|sms)(?i: back| the)?(?i: word)?:? [\"']?(?!STOP|HELP)[A-Z][A-Z\d]+"
    r"[\"']?(?: \w+)? (?i:to|2)(?i: no)?:? ?([1-9]\d{3}[1-9]|[1-9]\d[1-9]\d\d)\b(?![ .,-]?\d{3})"
)
_SHORT_CODE_SIGN = re.compile(r"\d{5}(?<!\d{6})\b")
# Kept for fiction, so never valid, but they stand for real numbers in examples and tests.
_FICTIONAL = re.compile(r"1?[2-9]\d\d55501\d\d|44(?:7700900|1632960)\d{3}")


def find_phones(text: str, expected: bool = False) -> list[str]:
    """Find the phone numbers in a text. `expected` says that it is meant to hold one."""
    if not text.isascii():
        text = _SIGN.sub(lambda found: _SIGNS.get(found[0], "-"), text)
    if _LETTER_O_SIGN.search(text):
        text = _LETTER_O.sub(lambda found: "0" * len(found[0]), text)
    numbers = _SHORT_CODE.findall(text) if _SHORT_CODE_SIGN.search(text) else []
    for found in islice(_RUN.finditer(text), _MOST_RUNS):
        start, end = found.span()
        before = text[max(0, start - 30) : start]
        if not _NOT_PHONE.match(found[0]) and (
            found[0][0] == "+" or not _NUMBER_OF_THING.search(before)
        ):
            if duration := _DURATION.search(text, end - 5, end + 7):
                end = min(end, duration.start())
            run = text[start - before.endswith("+") : end].replace("(0)", "")
            numbers += _numbers(run, expected or bool(_CALL.search(before)))
    return [f"phone {number}" for number in numbers]


def spelt_to_digits(text: str, lower: str) -> str:
    """Write a long run such as `zero seven 7 zero...` in digits. `lower` is searched for one."""
    return _SPELT.sub(_digits_of, text) if _SPELT_SIGN.search(lower) else text


def _digits_of(found: re.Match[str]) -> str:
    digits, spelt = _NUMERAL.subn(lambda word: str(_NUMERALS.index(word[0].lower())), found[0])
    return _NOT_DIGIT.sub("", digits) if spelt else found[0]


def _numbers(run: str, expected: bool) -> Iterator[str]:
    """Split a run of digits, which may hold two numbers, or a number and then a price."""
    if not run.isascii():
        run = re.sub(r"\d", lambda digit: str(int(digit[0])), run)
    parts = _PART.findall(run)
    while parts:
        readings = [
            (reading[0], count, reading[1])
            for count in range(1, min(len(parts), 15) + 1)
            if (reading := _read(" ".join(parts[:count]), expected))
        ]
        if not readings:
            # A house number or a postcode may come first.
            if len(parts) > 1 and _BEFORE_NUMBER.match(" ".join(parts[:4])):
                del parts[0]
                continue
            return
        _, count, number = max(readings)
        parts = parts[count:]
        if len(set(number)) > 2 and number not in "01234567890 9876543210":  # placeholders
            yield number


def _read(written: str, expected: bool) -> tuple[bool, str] | None:
    """Read one number: whether it is a sure reading, and its digits."""
    digits = _NOT_DIGIT.sub("", written)
    if not 8 <= len(digits) <= 18:
        return None
    if "+" in written:
        return _parse("+" + digits.removeprefix("00"))
    grouped = not written.isdigit()
    if digits.startswith("00") or (digits.startswith("011") and len(digits) > 12):
        reading = _parse("+" + digits[2 + (digits[1] == "1") :])
        return reading if reading and (reading[0] or grouped or expected) else None
    if digits[0] == "0":
        longest = 12 if digits[:3] in ("015", "016", "017") or expected else 11  # German mobiles
        # Ten bare digits are a mobile number in many countries, or a zero-padded reference.
        shortest = 9 if expected else 10 if grouped or digits[1] > "3" else 11
        sure = len(digits) <= 11 or digits.startswith(("015", "0160", "0176"))
        return (sure, digits[1:]) if shortest <= len(digits) <= longest else None
    if len(digits) <= 10:
        # Bare digits are more often a reference, unless they fit a plan with ten and no trunk 0.
        country = "+91" if digits[0] in "6789" else "+1"  # India's mobiles, or North America
        if len(digits) == 10 and (
            expected or grouped or _is_valid(country + digits) or _is_valid("+1" + digits)
        ):
            return True, digits
        return (False, digits) if expected else None
    if len(digits) == 11 and (grouped or expected):
        # Numbers that only look as if they began with a country code.
        for shape, region in ((r"8\D", "RU"), (r"1\d\d\D\d{4}\D", "CN"), (r"\(\d\d\)", "BR")):
            if re.match(shape, written) and (reading := _parse(digits, region)) and reading[0]:
                return reading
    reading = _parse("+" + digits)
    if reading and reading[0]:
        return reading
    if expected:
        national = (_parse(digits, region) for region in ("CN", "RU", "BR"))
        return next((found for found in national if found and found[0]), reading)
    return None


def _is_valid(number: str) -> bool:
    reading = _parse(number)
    return bool(reading and reading[0])


@lru_cache(maxsize=20_000)
def _parse(digits: str, region: str | None = None) -> tuple[bool, str] | None:
    """Parse a possible number: whether it is also valid, and its digits."""
    import phonenumbers

    try:
        number = phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
    reason = phonenumbers.is_possible_number_with_reason(number)
    # As an integer it lacks Italy's leading 0, which no one can tell from a trunk 0.
    national = str(number.national_number)
    if reason != phonenumbers.ValidationResult.IS_POSSIBLE or len(national) < 7:
        return None
    fictional = _FICTIONAL.fullmatch(f"{number.country_code}{national}")
    return bool(fictional) or phonenumbers.is_valid_number(number), national
