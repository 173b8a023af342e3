import time
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.disguises import KNOWN
from fraudlang.decisions.rule_words import Phrases, phrase_key
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.disguise import unmask
from fraudlang.language.parsing.parser import Parser
from fraudlang.language.preparing import prepare
from fraudlang.linking.contacts.columns import cell_contacts
from fraudlang.linking.contacts.text import find_contacts

LURE = "Your parcel is waiting. Please confirm your address and send the delivery charge today"


@pytest.mark.parametrize(
    "word", ["D\u200bear", "D\u0435ar", "𝐃𝐞𝐚𝐫", "Ｄｅａｒ", "D\u0336ear", "Dᴇᴀʀ", "Dᵉᵃʳ", "DᎬar"]
)
def test_a_disguised_word_is_read_plainly_and_found_in_the_original(word):
    text = f"Hello, {word} friend"
    (parse,) = Parser().parse([text])
    assert parse.words == ["Hello", ",", "Dear", "friend"]
    assert text[parse.starts[2] : parse.ends[2]] == word
    assert len(unmask(text).disguises) > 0


@pytest.mark.parametrize("word", ["p r i z e", "p-r-i-z-e", "pr1z3", "pr*ize", "pri🔥ze"])
def test_one_playful_spelling_is_read_but_is_no_evidence(word):
    text = f"Claim your {word} today"
    (parse,) = Parser().parse([text])
    assert parse.words == ["Claim", "your", "prize", "today"]
    assert text[parse.starts[2] : parse.ends[2]] == word
    assert len(unmask(text).disguises) == 0


@pytest.mark.parametrize("kind", KNOWN)
def test_a_disguised_text_is_read_plainly_and_meets_a_rule(kind):
    text = prepare(KNOWN[kind](LURE, Random(1))).text
    (parse,) = Parser().parse([text])
    assert "delivery charge" in " ".join(parse.words).lower()
    assert len({*map(str.lower, parse.words)} & {*LURE.lower().split()}) >= 11
    assert len(unmask(text).disguises) > 0
    assert list(Phrases([phrase_key("delivery charge")]).find(Dependencies([parse])))


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Please \u0440\u0430\u0443 now", "Please pay now"),
        ("Claim your ƒяєє ρяιzє ησω", "Claim your free prize now"),
        ("ᶠ ʳ ᵉ ᵉ ᶜ ᵃ ˢ ʰ", "free cash"),
        ("claim_your_free_cash_prize_now", "claim your free cash prize now"),
        ("C he ck o ut th is vi d eo", "Check out this video"),
        ("Ｃｌａｉｍ ｙｏｕｒ ｐｒｉｚｅ 你", "Claim your prize 你"),
        ("ClaimYourFreePrizeNow!", "Claim Your Free Prize Now!"),
        ("claim\u3164your\u3164free\u200bprize\u200bnow", "claim your free prize now"),
        ("c0l0a0i0m y0o0u0r p0r0i0z0e t0o n0o0w", "claim your prize to now"),
        ("cーlーaーiーm yーoーuーr fーeーe", "claim your fee"),
        ("It is gua ranteed", "It is guaranteed"),
        ("53nd 7h3 m0n3y 70 u5 1n 4 d4y: £150", "send the money to us in a day: £150"),
        ("Y0u have w0n a pr1ze! Send m0ney!!", "You have won a prize! Send money!!"),
        ("s_3_n_d m_0_n_3_y t_0_d_a_y", "send money today"),
        ("Gana d1n3r0 d3sd3 tu c4s4 ah0ra", "Gana dinero desde tu casa ahora"),
        ("G a n a d i n e r o d e s d e t u c a s a", "Gana dinero desde tu casa"),
    ],
)
def test_other_disguises(text, plain):
    assert unmask(text).text == plain


@pytest.mark.parametrize(
    "text",
    [
        "Он живёт в Москве, а я работаю в IBM.",
        "Ο καιρός είναι καλός στο Hilton",
        "Bugün hava çok güzel, sıcak ve açık.",
        "Tôi bán căn nhà này, thì bạn có thể mua",
        "Səhər tez gəl, mən evdə olacam",
        "می\u200cروم",
        "新しいＴシャツとＤＶＤです！",
        "你好，iPhone的价格",
        "Zoë, Renée and José sent a naïve résumé to the café",
        "Sony α7 and α7R, rich in ω-3, TNFα, 5 µm, 10 kΩ, πr²",
        "80 m², CO₂ and H₂O, 1ˢᵗ 2ⁿᵈ 3ʳᵈ 4ᵗʰ, Nº 5, Brand™, ① ② ③",
        "🇬🇧🇺🇸 🇫🇷🇩🇪🇮🇹 🇪🇸",
        "Made in the U.S.A. by J.R.R. at 9 a.m., R.S.V.P. A.S.A.P.",
        "Sizes S M L XL, options a, b, c, d",
        "B2B mp3 PS4 A4 4K 3D i5 Win10 Top5 10am 1st 50s $5 4x4, at E1 4NS",
        "gr8 c u l8r 2day b4 4ever some1 2nite w8 4get",
        "any one may be in to some thing on the web site",
        "e-mail re-enter co-operate check-in we'll it's, a once-in-a-lifetime trip",
        "Mail j0hn@paypa1.com or see paypa1-s3cure.xyz/l0gin",
        "to advise both the st=\nate and the H=\nouse on purch=\nasing gene=\nration",
        "#ILoveYouSoMuchMyFriend @thebestcakesintown www.thebestcakesintown.com",
        "hahahahahahahahahaha, a banana, internationalization, 1010101 2020202",
        "Sorry, I recieved teh parcel yesterday but it was definately broken",
    ],
)
def test_honest_text_is_left_alone(text):
    assert unmask(text).text == text
    assert len(unmask(text).disguises) == 0


@pytest.mark.parametrize(
    "text",
    ["hy\u00adphen", "love it ❤\ufe0f", "end.\u200b Next", "ℹ️ Info", "ℹ️Info", "Ⓜ️ 🅿️", "Hi，all"]
    + ["สวัสดี\u200bครบ", "İndirim".lower(), "Let 𝑥 be 2"],
)
def test_ordinary_invisible_and_wide_characters_are_no_disguise(text):
    assert len(unmask(text).disguises) == 0


def test_ligatures_are_their_letters():
    text = prepare("I will ﬁnish at the oﬃce and ﬂy home at ﬁve").text
    assert text == "I will finish at the office and fly home at five"
    assert len(unmask(text).disguises) == 0


def test_words_that_ran_together_are_found_in_the_original_and_are_no_evidence():
    text = "So, é: claimyourfreeprizenow today"
    (parse,) = Parser().parse([text])
    assert parse.words[-6:] == ["claim", "your", "free", "prize", "now", "today"]
    assert [
        text[slice(*span)] for span in zip(parse.starts, parse.ends, strict=True)
    ] == parse.words
    assert len(unmask(text).disguises) == 0
    assert find_contacts("telegram:@claimyourprizenow") == ["telegram claimyourprizenow"]


def test_contacts_are_found_in_disguise_and_keep_their_own_spelling():
    spaced = " ".join("mail john@gmail.com or call 07700900123".replace(" ", ""))
    assert {"email john@gmail.com", "phone 7700900123"} <= set(find_contacts(spaced))
    assert find_contacts("call ⓿❼❼⓿⓿❾⓿⓿❶❷❸") == ["phone 7700900123"]
    assert "telegram c4sh_k1ng" in find_contacts("fr33 m0ney t0day, telegram: c4sh_k1ng")
    assert cell_contacts("email", "j0hn@c4sh.example") == ["email j0hn@c4sh.example"]


PIECES = [*"aeiAI140@$!|(.-_' \n", " ", "İ", "ß", "ǅ", "\u0301", "\u200b", "\uffff", "ᴀ", "ⓐ", "α"]
PIECES += [
    "f r e e ",
    "c-a-s-h",
    "fr33 ",
    "pri ze ",
    "cla im ",
    "prxize ",
    "𝐟𝐞𝐞",
    "🇫🇷",
    " . ",
    "ᵖʳⁱᶻᵉ",
    "claimyourfreeprizenow",
    " c0a0s0h f0r0e0e ",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join))
def test_every_character_keeps_its_place_in_the_original(text):
    plain, origins, disguises = unmask(text)
    if origins is None:
        assert plain == text
    else:
        assert len(origins) == len(plain) and (np.diff(origins) >= 0).all()
        # A space that was put in shares the place of the letter after it.
        assert all(plain[at] == " " for at in np.flatnonzero(np.diff(origins) == 0))
        assert all(0 <= offset < len(text) for offset in (*origins, *disguises))


@pytest.mark.parametrize(
    "unit",
    ["a ", "f-r-e-e-", "1!", "a1", "é", "a_b", "pri ze ", "\u0301", "(", "payme", "c0a0s0h "],
)
def test_a_long_odd_text_takes_linear_time(unit):
    started = time.process_time()
    unmask("fr33 c4sh pr1ze n0w " + unit * (30_000 // len(unit)))
    assert time.process_time() - started < 3
