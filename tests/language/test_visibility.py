"""CSS decides what is read, and a doubt gives several readings."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fraudlang.language.cleaning import clean, read
from tests.language.styled_pages import WORDS, painted_words, styled_page

PADDING = "See you at dinner then, and sleep well tonight my dear"


def words(page):
    return [" ".join(text.split()) for text in read(page)[0]]


def test_the_readings_hold_what_chromium_paints(browser):
    pages = [styled_page(seed) for seed in range(50)]
    painted = painted_words(browser, pages[:25]) + painted_words(browser, pages[25:])
    assert 60 < sum(map(len, painted)) < 140
    exact = 0
    for page, seen in zip(pages, painted, strict=True):
        readings = [{word for word in WORDS if word in text} for text in read(page)[0]]
        assert any(seen <= own for own in readings), page
        exact += seen in readings
    assert exact >= 47


@pytest.mark.parametrize(
    "page",
    [
        "<div style='visibility:hidden'>no <p style='visibility:visible'>Pay</p></div>",
        "<p style='display:none;display:block'>Pay</p>",
        "<p hidden style='display:block'>Pay</p>",
        "<p style='display:nonex'>Pay</p>",
        "<p style='/*;display:none*/'>Pay</p>",
        "<style>p{display:block!important}</style><p style='display:none'>Pay</p>",
        "<style>#a{opacity:1} div>.b{opacity:0}</style><div><p id=a class=b>Pay<p class=b>no</div>",
        "<style><!-- .a{display:none} --></style><p class=a>no</p><p>Pay</p>",
        "<style>@media print{p{display:none}}</style><p>Pay</p>",
        "<style>title,head{display:block}</style><title>Pay</title><p></p>",
        "<td style='font-size:0'><div style='font-size:14px'>Pay</div></td>",
        "<div style='font-size:0'><b style='font-size:2em'>no</b><font size=3>Pay</font></div>",
        "<table bgcolor=navy><td><font color=white>Pay</font></table>",
        "<p>P<span style='font:0/0 a'>no</span>a<i style='font-size:0'> </i>y</p>",
        "<p title='<!--'>Pay</p><p title='-->'></p>",
        "<p><!-- no --!>Pay<!-- no --></p>",
        "<p><span style='height:0;overflow:hidden'>Pay</span></p>",
    ],
)
def test_a_sure_page_has_one_reading(page):
    assert words(page) == ["Pay"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>a <font color=#fefefe>b</font>", ["a", "a b"]),
        ("<p>a<div style='max-height:0;overflow:hidden'>b</div>", ["a", "a b"]),
        ("<p>a<p style='position:absolute;left:-9999px'>b", ["a", "a b"]),
        ("<p>a<p style='opacity:var(--x)'>b", ["a b", "a"]),
        ("<p>a<p style='opacity:0;animation:show 1s forwards'>b", ["a b", "a"]),
        (f"<p>a<textarea placeholder='{PADDING}'></textarea>", ["a", f"a {PADDING}"]),
        (f"<p>a<select><option label='{PADDING}'></select>", ["a", f"a {PADDING}"]),
        (f"""<li style='list-style:"{PADDING}"'>a</li>""", ["a", f"a {PADDING}"]),
        (
            f"<style>p{{--x:'{PADDING}'}}p:after{{content:var(--x)}}</style><p>a",
            ["a", f"a {PADDING}"],
        ),
        ("<style>p:before{content:attr(data-x)}</style><p data-x=b>a", ["a", "b a"]),
        ("a \u202eyaP\u202c b", ["a Pay b", "a \u202eyaP\u202c b"]),
        ("<p dir=rtl><bdo>yaP</bdo>", ["Pay", "\u202eyaP\u202c"]),
        ("<p style='direction:rtl;unicode-bidi:bidi-override'>yaP", ["Pay", "\u202eyaP\u202c"]),
        ("<p>a<font color=white>x</font>b", ["ab", "axb", "a b"]),
        (f"<p>a<img alt='{PADDING}'><img alt='Our logo'>", ["a", f"a {PADDING}"]),
        ("<p>a<p><template shadowrootmode=open>b</template>", ["a b", "a"]),
        (f"<p>a{'<i>' * 300}<font color=white> b", ["a", "a b"]),
        (r"<style>p:after{content:' b\d800'}</style><p>a", ["a b\ufffd", "a"]),
        ("<p>a<xml>b</xml>", ["a", "ab"]),
        ("<p>a <ok see you>", ["a <ok see you>", "a"]),
        ("<p>a</p><p/style=display:none>b", ["a <p/style=display:none>b", "a"]),
        ("<p>a<a href=x.co></a>b", ["a (x.co)b", "ab"]),
        ("<p>a<p hidden>b<script>show()</script>", ["a", "a b"]),
        ("<style>p:after{content:' b'}</style><p>a", ["a b", "a"]),
        ("<style>.a,#1{display:none}</style><p class=a>a<p>b", ["a b", "b"]),
        ("<style>body{& .a{display:none}}</style><p class=a>a<p>b", ["b", "a b"]),
        ("a<style>body{font-size:0}p{font-size:9px}</style><p>b", ["a b", "b"]),
        (
            "<style>@media (max-width:480px){p{display:none} div{display:block}}</style>"
            "<p>a</p><div hidden>b</div>",
            ["a", "a b", "b"],
        ),
    ],
)
def test_a_doubtful_page_has_each_reading_and_the_likeliest_first(page, expected):
    assert words(page) == expected


def test_a_pictures_link_is_read_though_its_words_are_hidden():
    assert clean("<p><a href=x.co><img src=a.png><b hidden>no</b></a>") == "(x.co)"


@pytest.mark.parametrize(
    ("page", "hidden"),
    [
        (f"<p>Pay now</p><p style=opacity:0>{PADDING}</p>", PADDING),
        (f"<p style=color:white>{PADDING * 10}</p><p>Pay now</p>", (PADDING * 10)[:200]),
        ("<p>P<i hidden>hm</i>ay now</p>", "hm"),
        (f"<p>News<p style='opacity:0;animation:fade-in 1s forwards'>{PADDING}", ""),
        (f"Subject\n\n<div style=display:none>{PADDING}{'&zwnj;&nbsp;' * 200}</div><p>News", ""),
        (f"<p>View online<p hidden>{PADDING}<p>{PADDING * 5}", ""),
        ("<p>Sale<span style='position:absolute;clip:rect(0,0,0,0)'> (new window)</span>", ""),
        (
            "<style>@media (max-width:480px){p{display:block}}</style>"
            f"<p>News<p hidden>{PADDING}",
            "",
        ),
    ],
)
def test_padding_and_split_words_are_hiding_but_a_preheader_is_not(page, hidden):
    assert read(page)[1] == hidden


HOSTILE = {
    "descendants": f"<style>a {'div ' * 40}{{color:red}}</style><a></a>{'<div>' * 300}",
    "has": f"<style>{':has(div ' * 30}a{')' * 30}{{color:red}}</style>{'<div>' * 300}",
    "rules": f"<style>{'*{color:red}' * 10_000}</style>{'<br>' * 5000}",
    "siblings": f"<style>{''.join(f':nth-last-child({n}){{opacity:1}}' for n in range(999))}"
    f"</style>{'<br>' * 9000}",
    "brackets": f"<style>p{{transform:{'(' * 50_000}}}</style>",
    "nesting": f"<style>{'& & & &{' * 2000}</style>",
    "number": f"<b style='font-size:{'9' * 5000}px'></b><b style='color:hsl(1e999 1e999% 0%)'></b>",
    "formatting": f"<p>{''.join(f'<b id={n}>' for n in range(199))}{'<p> ' * 3700}",
    "long sheet": f"<style>{'a{b:c}' * 1_000_000}</style>",
    "content": f"<style>*:after{{content:'{'a' * 50_000}'}}</style>{'<br>' * 9000}",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_css_takes_bounded_time_and_hides_nothing(name):
    start = time.process_time()
    readings = words(f"{HOSTILE[name]}<p>Pay</p><p style=display:none>{PADDING}</p>")
    assert readings[0] == "Pay"
    assert time.process_time() - start < 5


NAMES = "color background font font-size margin opacity transform width all content display"
VALUES = "0 -1 1e999 1e999em 50% a #fff , / ( ) { } ; ! rgb( hwb( lab( url( ' \\ inherit calc( &"


@given(st.sampled_from(NAMES.split()), st.lists(st.sampled_from(VALUES.split())).map(" ".join))
def test_any_css_is_read(name, value):
    page = f'<style>{value} {{{name}:{value}}}</style><b style="{name}:{value}">x</b>'
    assert "Pay" in read(f"Pay {page}")[0][0]
