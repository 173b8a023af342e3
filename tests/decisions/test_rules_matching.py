import pyarrow as pa
import pytest

from fraudlang.decisions.rules import Facts, Hit, Rule, RuleSet
from fraudlang.language.parsing.parser import Parser


def details(facts, **conditions):
    if isinstance(facts, list):
        facts = Facts(len(facts), Parser().parse(facts))
    hits = RuleSet([Rule("only", "block", conditions)]).match(facts)
    return {row: hit.detail for row, (hit,) in hits.items()}


def test_a_phrase_is_found_in_a_script_with_no_spaces_and_with_its_currency():
    assert list(details(["请先支付保证金再发货", "请先付款"], phrase=["支付保证金"])) == [0]
    assert list(details(["Send $500.", "Send 500 $.", "Send €500."], phrase=["$500"])) == [0, 1]


def table(**columns):
    arrays = {name: pa.array(cells) for name, cells in columns.items()}
    return Facts(len([*arrays.values()][0]), accounts=arrays.get("account"), cells=arrays.get)


@pytest.mark.parametrize(
    ("phrase", "written"),
    [
        ("western union", "WESTERN-Union"),
        ("western union", "WesternUnion"),
        ("western union", "W e s t e r n U n i o n"),
        ("western union", "W\u0435st\u200bern 𝐔𝐧𝐢𝐨𝐧"),
        ("W\u0435stern, Union!", "western union"),
        ("dont email", "don’t e-mail"),
        ("1000 dollars", "1,000 dollars"),
        ("перевод денег", "Перевод ДЕНЕГ"),
        ("cafe\u0301", "Café"),
    ],
)
def test_a_phrase_is_found_however_it_is_written_and_quoted_so(phrase, written):
    found = details(["Nothing here.", f"Please, {written} today."], phrase=[phrase])
    assert found == {1: f"says “{written}”"}


@pytest.mark.parametrize(
    ("phrase", "texts"),
    [
        ("fee", ["Free coffee and feedback."]),
        ("send", ["The story's end."]),
        ("won", ["I won't go."]),
        ("500", ["It costs 1,500 or 5.00."]),
        ("western union", ["A western credit union."]),
        ("western union", ["It is western", "Union dues"]),
        ("fee", ["!!!"]),
        ("$500", ["It costs £500.", "Paid in $", "500 people came."]),
    ],
)
def test_a_phrase_is_whole_words_of_one_text(phrase, texts):
    assert details(texts, phrase=[phrase]) == {}


def test_a_triple_holds_across_words_and_only_in_its_relation():
    texts = [
        "You must p\u0430y a small refundable processing fee today.",
        "We are paying the deposit.",
        "The fee pays the teachers.",
        "We pay the rent and they waive the fee.",
    ]
    assert details(texts, triple=["obj pay*|wire fee|deposit"]) == {
        0: "says “p\u0430y a small refundable processing fee”",
        1: "says “paying the deposit”",
    }


def test_a_relation_covers_its_subtypes_but_not_the_reverse():
    texts = ["Your account was suspended.", "The bank suspended it."]
    assert details(texts, triple=["nsubj suspended *"]).keys() == {0, 1}
    assert details(texts, triple=["nsubj:pass *pend* *"]).keys() == {0}
    assert details(texts, triple=["nsubj suspende? *", "nsubj [s]* *"]) == {}


def test_each_of_many_triples_keeps_its_own_words():
    rules = [Rule(f"r{n}", "block", {"triple": [f"obj pay w{n}"]}) for n in range(200)]
    rules += [Rule(f"z{n}", "block", {"triple": [f"obj {n} fee"]}) for n in ("pay", "wire")]
    facts = Facts(2, [None, *Parser().parse(["Please pay the fee."])])
    assert RuleSet(rules).match(facts) == {1: [Hit("zpay", "block", "says “pay the fee”")]}


def test_kinds_and_columns_must_all_hold_and_values_are_alternatives():
    facts = table(
        account=["007", "007", "7", "007", None],
        country=["US", " c\u0430 ", "US", "US", "US"],
        amount=["100.00", "100", "100", "1000", "100"],
    )
    said = "comes from the account “007” and has “{}” as its country and has “{}” as its amount"
    assert details(facts, account=["007"], where=["country=us", "Country=CA", "amount=100"]) == {
        0: said.format("US", "100.00"),
        1: said.format("c\u0430", "100"),
    }
    assert details(facts, account=["007"], phrase=["fee"]) == {}


def test_a_blank_cell_is_not_a_missing_column():
    facts = table(logo=["", None, "yes"])
    assert details(facts, where=["logo="]) == {0: "has no logo", 1: "has no logo"}
    assert details(facts, where=["other="]) == {}


def test_hits_come_strictest_first():
    rules = RuleSet(
        [
            Rule("a", "allow", {"campaign": ["3"]}),
            Rule("b", "review", {"contact": ["email jo@example.com", "site example.com"]}),
            Rule("c", "block", {"contact": ["site example.com"], "campaign": ["3"]}),
        ]
    )
    contacts = {0: ["email jo@example.com", "site example.com"], 1: ["site example.com"]}
    hits = rules.match(Facts(3, contacts=contacts, campaigns={0: 3, 2: 4}))
    assert {row: [hit.rule for hit in own] for row, own in hits.items()} == {0: [*"cba"], 1: ["b"]}
    assert hits[0][1].detail == "gives the email address jo@example.com"
    assert rules and not RuleSet([])


def test_details_stay_short():
    long = "word " * 200
    where = [f"{column}={long}" for column in "abc"]
    (detail,) = details(table(a=[long], b=[long], c=[long]), where=where).values()
    assert len(detail) == 200
