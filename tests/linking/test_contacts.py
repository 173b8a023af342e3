import random
import time
from urllib.parse import quote

import phonenumbers
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.linking.contacts import (
    cell_contacts,
    contact_columns,
    contacts_of,
    find_contacts,
    named_contacts,
)

SAME = {
    "phone 2079460958": [
        "Call 020 7946 0958.",
        "+44 (0)20 7946-0958",
        "tel:00442079460958",
        "(020) 7946.0958 24 hours a day",
        "https://wa.me/442079460958",
        "０２０ ７９４６ ０９５８",
        "O2O 7946 o958",
        "011 44 20 7946 0958",
        "442079460958",
        "Flat 2 020 7946 0958",
        "02079460958.call now",
        "ring zero two zero seven nine four six 0 nine five eight today",
        "".join(f"{digit}\ufe0f\u20e3" for digit in "02079460958"),
    ],
    "phone 2025550143": [
        "(202) 555-0143",
        "+1 202.555.0143",
        "1-202-555-0143 5 days",
        "2025550143",
    ],
    "phone 7025550143": ["(702) 555-0143", "Las Vegas, NV 89101 (702) 555-0143"],
    "phone 7700900456": ["+44 7700 900456", "447700900456", "07700-900-456"],
    "phone 8031234567": ["+234 (0) 803 123 4567", "08031234567", "2348031234567"],
    "phone 236618300": ["+39 02 3661 8300", "02 3661 8300"],
    "phone 17612345678": ["+49 176 12345678", "0176 123 456 78", "0176/12345678"],
    "phone 612345670": ["0612345670", "+33 6 12 34 56 70", "06.12.34.56.70"],
    "site jo.blogspot.in": ["http://jo.blogspot.in"],
    "phone 80123": ["Txt PRIZE to 80123 now"],
    "site claim-now.icu": ["claim-now.icu", "http://a.b.claim-now.icu", "see...claim-now.icu."],
    "site claim-now.loan": ["claim-now.loan", "www.claim-now.loan"],
    "site shop.co.in": ["shop.co.in", "WWW.SHOP.CO.IN"],
    "site shop.co.uk": ["shop.co.uk.thanks", "www.shop.co.uk.Click", "shop.co.uk.call"],
    "site jo.github.io": ["jo.github.io", "https://docs.jo.github.io"],
    "site bücher.de": ["https://bücher.de", "https://xn--bcher-kva.de"],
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
        "ok.so i sent file.zip and my-notes.zip.it ends here.Next, so.in a day.love you",
        "Acct: 2025550143 Ref 08031234567 Bal: NGN 2025550143 at 1723275903",
        "Send CV to 10000 firms, or text STOP to 80123. Washington 20037-1132",
        "4111 0123 4567 8901 or 5500 0055 5555 5559, call 555-0143",
        "May: 17 18 19 20 21 22 23 24 25 26 27 28 29 30",
        "http://10.0.0.1/admin http://intranet.corp/page",
        "x" * 1_000_000 + "@ a.bc " + "1 " * 50_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_contact(text):
    assert find_contacts(text) == []


def test_two_numbers_side_by_side():
    assert find_contacts("07700 900123 / 07700 900456") == ["phone 7700900123", "phone 7700900456"]


@pytest.mark.parametrize(
    "region",
    [
        "GB",
        "US",
        "NG",
        "IN",
        "DE",
        "IT",
        "FR",
        "ES",
        "AU",
        "ZA",
        "TR",
        "BR",
        "CN",
        "RU",
        "KE",
        "SG",
    ],
)
def test_every_format_of_a_number_is_one_contact(region):
    chance = random.Random(region)
    example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    for ending in chance.sample(range(1000), 20):
        national = f"{example.national_number // 1000}{ending:03}"
        number = phonenumbers.parse(f"+{example.country_code}{national}")
        forms = [phonenumbers.format_number(number, style) for style in range(4)]
        for written in (*forms, forms[1].replace("+", "00")):
            assert find_contacts(f"Call {written} today") == [f"phone {national}"], written
            assert cell_contacts("phone", written) == [f"phone {national}"], written


WRAPPERS = (
    lambda link: (
        f"https://nam02.safelinks.protection.outlook.com/?url={quote(link, '')}&data=a@b.de"
    ),
    lambda link: f"https://www.google.co.uk/url?sa=t&amp;url={quote(link, '')}&usg=1",
    lambda link: f"https://l.facebook.com/l.php?u={quote(link, '')}&h=AT0",
    lambda link: f"https://urldefense.com/v3/__{link}__;!!Zz!yy$",
    lambda link: "https://urldefense.proofpoint.com/v2/url?u={}&d=Dw".format(
        quote(link, "/").replace("-", "%2D").replace("_", "%5F").replace("%", "-").replace("/", "_")
    ),
)


def test_nested_wrappers_leave_only_the_link_inside():
    chance = random.Random(0)
    for _ in range(200):
        link = "https://toll-due.example/a_b?x=1&y=2"
        for wrap in chance.choices(WRAPPERS, k=chance.randint(1, 4)):
            link = wrap(link)
        assert find_contacts(f"Open <{link}> now") == [
            "site toll-due.example",
            "link toll-due.example/a_b?x=1&y=2",
        ], link


def test_proofpoint_characters_are_put_back():
    wrapped = "https://urldefense.com/v3/__https://toll.example/*jo*top__;fiM!!Zz$"
    assert find_contacts(wrapped) == find_contacts("https://toll.example/~jo#top")


@pytest.mark.parametrize(
    "link",
    [
        "https://toll.example/?url=https://bank.example",
        "https://toll.example/?next=https://www.google.com/url?q=https://bank.example",
        "https://google.com.toll.example/url?q=https://bank.example",
    ],
)
def test_a_site_cannot_pose_as_a_redirector(link):
    assert find_contacts(link)[0] == "site toll.example"


def test_columns_are_known_by_name():
    kinds = {
        "Seller Phone": "phone",
        "phone_2": "phone",
        "E-mail": "email",
        "payout_iban": "account",
        "bankAccountNumber": "account",
        "website": "link",
        "btc_address": "wallet",
        "deviceId": "device",
        "signup_ip": "ip",
    }
    others = "id account account_number has_phone email_verified device_type phone_model zip hotel "
    others += "image_url is_mobile ip_country email_domain"
    assert contact_columns(iter([*kinds, *others.split()])) == kinds


@pytest.mark.parametrize(
    ("kind", "cell", "plain"),
    [
        ("phone", "7700900456.0", "phone 7700900456"),
        ("email", " Jo+1@Pay.Example", "email jo@pay.example"),
        ("account", "gb82 west 1234 5698 7654 32", "account GB82WEST12345698765432"),
        ("account", "3192-6819", "account 31926819"),
        ("link", "toll.so", "site toll.so"),
        ("wallet", "0x" + "aB12" * 10, "wallet 0x" + "ab12" * 10),
        ("device", "D7", "device d7"),
        ("device", "android-9774d56d682e549c", "device android-9774d56d682e549c"),
        ("ip", "203.0.113.7:443, 10.0.0.1", "ip 203.0.113.7"),
        ("ip", "::ffff:203.0.113.7", "ip 203.0.113.7"),
    ],
)
def test_a_cell_has_the_plain_form(kind, cell, plain):
    assert cell_contacts(kind, cell) == [plain]
    assert plain in named_contacts((plain,))


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("phone", "999-999-9999"),
        ("email", "none@none.com"),
        ("account", "XXXX316819"),
        ("link", "http://localhost"),
        ("wallet", "0x" + "0" * 40),
        ("device", "mobile|iPhone|iPhone14,2|Pixel 8|SM-G960F|0000-0000"),
        ("ip", "127.0.0.1|192.168.1.20|::1"),
    ],
)
def test_placeholders_are_no_contacts(kind, cells):
    cells += "||unknown|N/A|-|0|1.0|0000000000|1234567890|True|****6819|4.47701E+11"
    assert [cell for cell in cells.split("|") if cell_contacts(kind, cell)] == []


def test_columns_come_before_the_text_and_each_contact_once():
    fields = {"id": "2025550143", "mobile": "+447700900456", "device": "d7", "email": ""}
    assert contacts_of("jo@pay.example or 07700 900456", fields) == [
        "phone 7700900456",
        "device d7",
        "email jo@pay.example",
    ]


def test_named_contacts():
    for name in ("phone 2079460958", "phone 02079460958", "phone 442079460958", "020 7946 0958"):
        assert "phone 2079460958" in named_contacts((name,))
    assert named_contacts(("site shop.pay.example", "pay.example")) == {"site pay.example"}
    with pytest.raises(FraudlangError, match="Give the whole number"):
        named_contacts(("phone …079460958",))


def test_any_text_gives_contacts_that_can_be_named():
    pieces = "http:// www. google.com/url?q= urldefense.com/v3/__ __; * xn-- . . / @ % + ( ) - 0 44"
    pieces = [*pieces.split(), " ", "7700", "900456", "a", "com", "O", "٣", "²", "two ", "wa.me/"]
    chance = random.Random(0)
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=12))
        for contact in contacts_of(text, dict.fromkeys(("phone", "url", "ip", "device"), text)):
            assert named_contacts((contact,))


@pytest.mark.parametrize(
    "piece", ["1 ", "a.", "a-", "one ", "google.com/url?", "+44 7700 900456 ", "a dot ", "a.bc/ "]
)
def test_huge_texts_are_quick(piece):
    start = time.process_time()
    assert "email jo@pay.example" in find_contacts(piece * 500_000 + " ; jo@pay.example")
    assert time.process_time() - start < 3
