import pytest

from fraudlang.linking.contacts import find_contacts

SAME = {
    "phone 2079460958": [
        "Call 020 7946 0958.",
        "+44 (0)20 7946-0958",
        "tel:00442079460958",
        "(020) 7946.0958 24 hours a day",
        "https://wa.me/442079460958",
        "０２０ ７９４６ ０９５８",
    ],
    "phone 2025550143": [
        "(202) 555-0143",
        "+1 202.555.0143",
        "1-202-555-0143 5 days",
        "2025550143",
    ],
    "email jobs@pay.example": [
        "Write to Jobs@Pay.Example.",
        "jobs [at] pay (dot) example",
        "jobs at pay dot example",
        "jobs [at] pay dot example",
        "jobs+7@pay.example.Next comes",
        "j\u200bobs@p\u0430y.example",
        "(mailto:jobs@pay.example)",
    ],
    "email jodoe@gmail.com": ["jo.doe@googlemail.com", "jodoe at gmail.com", "jodoe @ gmail . com"],
    "telegram fast_pay": ["Telegram: @Fast_Pay", "https://t.me/fast_pay"],
    "site pay.example": ["www.pay.example/", "HTTP://PAY.EXAMPLE", "see pay[.]example."],
    "link youtube.com/watch?v=Ab1": ["https://m.youtube.com/watch?v=Ab1&utm_source=x#t"],
    "account GB82WEST12345698765432": ["GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432"],
}


@pytest.mark.parametrize(("plain", "text"), [(p, t) for p, texts in SAME.items() for t in texts])
def test_a_contact_has_one_form(plain, text):
    assert find_contacts(text) == [plain]


@pytest.mark.parametrize(
    "text",
    [
        "On 2024-03-04 10:30 or 03/04/2024 12 noon",
        "$1,200,000,000 or 50000-60000, or 250 000 000",
        "ISBN 978-0-306-40615-7, order no. 1234567890",
        "In 2019 2020 2021, from 192.168.100.200",
        "It ends here.Me too. We use ASP.NET",
        "Find us on https://www.facebook.com/ and google.co.uk",
        "x" * 1_000_000 + "@ a.bc " + "1 " * 50_000,
    ],
    ids=range(7),
)
def test_what_is_no_contact(text):
    assert find_contacts(text) == []


def test_two_numbers_side_by_side():
    assert find_contacts("07700 900123 / 07700 900456") == ["phone 7700900123", "phone 7700900456"]
