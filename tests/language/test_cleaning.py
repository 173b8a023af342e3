import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlang.language.cleaning import clean


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("<P>One\ntwo</P><ul><li>a<li>b</ul>c<br/>d", "One two\n\na\n\nb\n\nc\n\nd"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\n\nc"),
        ("F<b>re</b>e\n\nentry", "Free\n\nentry"),
        ("<p>a</p><pre>b\nc</pre>", "a\n\nb\nc"),
        ("<!DOCTYPE html><head><title>T</title><style>p{}</style></head>a<!-- <p>b -->", "a"),
        ("<script>if (a<b) write('<p>x</p>')</script>seen", "seen"),
        ('<p hidden>a</p><span style="color:red; DISPLAY: none">b</span>c', "c"),
        ('<p class=MsoNormal title="a > b">Hi<o:p></o:p></p>', "Hi"),
        ("<p>To <john@example.com> if a<b and c>d</p>", "To <john@example.com> if a<b and c>d"),
        ("<p>Send the <title> now</p>", "Send the <title> now"),
        ("Q&amp;amp;A&nbsp;&nbsp;&#163;5 &amp;lt;3", "Q&A £5 <3"),
        ("<p>Q&amp;amp;A &lt;b&gt; x.com?a=1&copy=2</p>", "Q&A <b> x.com?a=1&copy=2"),
        ("&lt;p&gt;a&lt;/p&gt;&lt;p&gt;b&lt;/p&gt;", "a\n\nb"),
        ('<a href="https://x.co/?a=1&copy=2">Pay</a>.', "Pay (https://x.co/?a=1&copy=2)."),
        ('<a href="https://x.co/">x.co</a> <a href="mailto:a@x.co">a@x.co</a>', "x.co a@x.co"),
        ("<a href=tel:123>Call</a>", "Call (tel:123)"),
        ('<a href="#top">a</a> <a href="JavaScript:go()">b</a> <a href="data:,x">c</a>', "a b c"),
        ("<p>Top</font\n<p>a<img src='x.gif' height=8</p>b <size=2>c", "Top\n\na\n\nb c"),
        (
            "<p>If a<b<c or x<y=2<z, see <john<p>News&#153 end",
            "If a<b<c or x<y=2<z, see <john\n\nNews™ end",
        ),
        ("Subject\n\nHello<br>there\n\nA footer", "Subject\n\nHello\n\nthere\n\nA footer"),
        ("\x1b[32mgreen\x1b[0m", "green"),
        ('<p>&nbsp;</p><img src="x.png"><br>', ""),
        (" a \t\xa0b \r\nc\n \n\n\nd\0\x1b\x9b\ud83d ", "a b\nc\n\nd\ufffd"),
    ],
)
def test_what_a_reader_sees(description, expected):
    assert clean(description) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a < b, <3, a<b and c>d, x<y",
        "Write to <john@example.com> or <https://x.co> for <#> days",
        "Dear <name>, send your <address> <!-- now",
        "Set <size=2> or </font<x",
        "x.com?a=1&copy=2&lt=3 AT&T &notes;",
        "D\u200bear D\u0435ar ends here.Next begins",
    ],
)
def test_plain_text_is_left_alone(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "piece", ["<div>", "<ul><li>", "<li><dd>", '<a x="', "<!--", "&amp;", "<b a=", "\n "]
)
def test_hostile_markup_takes_linear_time(piece):
    start = time.process_time()
    assert clean("<p>" + piece * 100_000 + " end").endswith("end")
    assert time.process_time() - start < 5


def test_a_huge_token():
    token = "A" * 1_000_000
    assert clean(f'<img src="data:{token}"><{token}') == "<" + token


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text() | st.sampled_from(["<p>", "</p>", "<a href=x>", "&#1;", "\n", " "])))
def test_spacing_is_always_tidy(pieces):
    text = clean("".join(pieces))
    assert text == text.strip()
    assert not any(gap in text for gap in ("  ", " \n", "\n ", "\n\n\n", "\0", "\x01", "\r"))


def test_sloppy_attributes_are_no_text():
    assert clean('<table><tr><td nowrap height=20>One<td width"50%">two</table>') == "One two"
