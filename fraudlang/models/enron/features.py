"""The columns of the Enron table, and the features made from them."""

from collections.abc import Collection

from fraudlang.models.tables.design import Feature

# Each total, and the columns that add up to it.
TOTALS = {
    "total_payments": (
        *("salary", "bonus", "long_term_incentive", "deferred_income", "deferral_payments"),
        *("loan_advances", "other", "expenses", "director_fees"),
    ),
    "total_stock_value": (
        "exercised_stock_options",
        "restricted_stock",
        "restricted_stock_deferred",
    ),
}
PAY = tuple(name for parts in TOTALS.values() for name in parts)
# The course counted these with every person of interest known, so they leak the labels.
POI_MAIL = ("from_this_person_to_poi", "from_poi_to_this_person", "shared_receipt_with_poi")
MAIL = ("from_messages", "to_messages", *POI_MAIL)
COLUMNS = (*PAY, *TOTALS, *MAIL)

DERIVED = (
    Feature("share of sent mail to persons of interest", "ratio", POI_MAIL[:1], MAIL[:1]),
    Feature("share of received mail from persons of interest", "ratio", POI_MAIL[1:2], MAIL[1:2]),
    Feature("share of received mail also to persons of interest", "ratio", POI_MAIL[2:], MAIL[1:2]),
    Feature(
        "long-term over short-term pay",
        "ratio",
        ("long_term_incentive", "restricted_stock"),
        ("salary", "bonus", "exercised_stock_options"),
    ),
)
# These come from a mailbox, and count only the persons of interest of a training part.
COUNTED = tuple(
    Feature(name, "mail", ())
    for name in (
        "share of sent mail to known persons of interest",
        "share of received mail from known persons of interest",
        "known persons of interest in two-way contact",
    )
)
# More money never speaks for a person, except an outside director's or what was left in the firm.
# Deferred income is written as a negative amount.
_FALLING = ("deferred_income", "deferral_payments", "director_fees")


def features_for(present: Collection[str], *, leaky_mail: bool) -> tuple[Feature, ...]:
    """List every feature that these columns allow."""
    usable = set(present) - set(() if leaky_mail else POI_MAIL)
    every = (*(Feature(name, "value", (name,)) for name in COLUMNS), *DERIVED)
    return tuple(feature for feature in every if usable >= {*feature.columns, *feature.over})


def is_in_default(feature: Feature) -> bool:
    """Whether the default model uses it. Totals and raw counts of mail repeat other features."""
    is_derived = feature in (*DERIVED, *COUNTED)
    return feature.name in PAY or (is_derived and feature.columns != POI_MAIL[2:])


def is_of_mail(feature: Feature) -> bool:
    """Whether it rests on mail with persons of interest."""
    return feature in COUNTED or feature.columns[0] in POI_MAIL


def direction(feature: Feature) -> int:
    """Give 1 if the score may only rise with the feature, and -1 if it may only fall."""
    return -1 if feature.name in _FALLING else 1
