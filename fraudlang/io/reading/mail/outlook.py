"""Turn an Outlook .msg file into an ordinary message."""

import re
from email.message import Message
from email.parser import HeaderParser
from email.utils import format_datetime
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

from fraudlang.io.reading.charsets import decode_labelled, decode_page
from fraudlang.io.reading.mail.headers import quoted_name

if TYPE_CHECKING:
    from oxmsg.storage import Storage

OLE_MARK = b"\xd0\xcf\x11\xe0"
# The numbers of properties, from Microsoft's MS-OXPROPS.
_SUBJECT, _SENT, _REPLY_TO, _HEADERS, _MESSAGE_ID = 0x0037, 0x0039, 0x004F, 0x007D, 0x1035
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_KIND, _ATTACHED_DATA = 0x0C15, 0x3701
# A display name, then the places of an address, which inside Exchange may be no SMTP one.
_SENDER = (0x0C1A, 0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT = (0x3001, 0x39FE, 0x3003)
_CODE_PAGES = (0x3FFD, 0x3FDE)  # of its strings, and of its HTML
_FILE_NAMES = (0x3707, 0x3704)
_EMBEDDED = "__substg1.0_3701000D"


class DamagedMessage(Exception):
    """An Outlook message that cannot be opened."""


def is_outlook(stream: IO[bytes]) -> bool:
    """Tell a message from an old Excel workbook, which starts with the same bytes."""
    from olefile import OleFileIO

    try:
        return stream.read(4) == OLE_MARK and OleFileIO(stream).exists("__properties_version1.0")
    except Exception:  # olefile lets many kinds through
        return False
    finally:
        stream.seek(0)


def read_outlook(raw: bytes) -> Message:
    from olefile import OleFileIO
    from oxmsg.storage import Storage

    try:
        with OleFileIO(BytesIO(raw)) as file:
            return _message(Storage.from_ole(file))
    except Exception as error:  # the libraries have no class of their own for a broken file
        raise DamagedMessage from error


class _Item:
    """The properties of a message, or of a recipient or an attachment in `message`."""

    def __init__(self, storage: Storage, message: _Item | None = None) -> None:
        from oxmsg.properties import Properties

        # Entries have 16 bytes, and writers differ on the header before an attached message's.
        offset = 8 if message else 32 - len(storage.properties_stream_bytes) % 16
        self.properties = Properties(storage, offset)
        self._streams = {stream.name: stream.bytes_ for stream in storage.streams}
        self._label: str | None = message._label if message else self.charset(*_CODE_PAGES)

    def charset(self, *numbers: int) -> str | None:
        from oxmsg.domain.encodings import encoding_from_codepage

        page = next(filter(None, map(self.properties.int_prop_value, numbers)), None)
        return encoding_from_codepage(page) if page else None

    def data(self, number: int, kind: str = "0102") -> bytes:
        return self._streams.get(f"__substg1.0_{number:04X}{kind}", b"")

    def text(self, number: int) -> str:
        """Decode a string property. The library would give up on a message for one stray byte."""
        wide = self.data(number, "001F").decode("utf-16-le", "replace")
        return (wide or decode_labelled(self.data(number, "001E"), self._label)).rstrip("\0")


def _message(storage: Storage) -> Message:
    item = _Item(storage)
    message = HeaderParser().parsestr(
        # Exchange puts a line of its own before the headers.
        re.sub(r"^\s*(?:Microsoft Mail Internet Headers.*\n)?", "", item.text(_HEADERS))
    )
    recipients = [_Item(each, item) for each in storage.iter_recipient_storages()]
    sent = item.properties.date_prop_value(_SENT)
    entries = item.data(_REPLY_TO).decode("utf-16-le", "replace")
    headers = {
        "subject": item.text(_SUBJECT),
        "message-id": item.text(_MESSAGE_ID),
        "from": _address(item, *_SENDER),
        "date": format_datetime(sent) if sent else "",
        "reply-to": ", ".join(re.findall("SMTP\0([^\0]+)", entries)),
    }
    for number, name in enumerate(("to", "cc"), 1):
        listed = [each for each in recipients if each.properties.int_prop_value(_KIND) == number]
        headers[name] = ", ".join(_address(each, *_RECIPIENT) for each in listed)
    for name, value in headers.items():
        if name not in message:
            message[name] = value
    for name in ("content-type", "content-transfer-encoding", "content-disposition"):
        del message[name]
    message["content-type"] = "multipart/mixed"
    message.set_payload([_body(item)])
    for attachment in storage.iter_attachment_storages():
        about = _Item(attachment, item)
        for inner in attachment.storages:
            # An embedded picture or workbook has the same name, but no properties.
            if inner.name == _EMBEDDED and any("__properties" in s.name for s in inner.streams):
                message.attach(_part("message/rfc822", [_message(inner)]))
        if data := about.data(_ATTACHED_DATA):
            name = next(filter(None, map(about.text, _FILE_NAMES)), "")
            message.attach(part := _part("application/octet-stream", data))
            part.add_header("content-disposition", "attachment", filename=name)
    return message


def _body(item: _Item) -> Message:
    from compressed_rtf import decompress
    from striprtf.striprtf import rtf_to_text

    plain, page = item.text(_PLAIN), item.text(_HTML)
    if data := item.data(_HTML):
        page = decode_page(data, item.charset(_CODE_PAGES[1]), None)
    if not (plain or page).strip() and (data := item.data(_RTF)):
        plain = rtf_to_text(decompress(data).decode("latin-1"), errors="replace")
    parts = [
        _part(f"text/{kind}; charset=utf-8", text.encode(errors="replace"))
        for kind, text in (("plain", plain), ("html", page))
    ]
    return _part("multipart/alternative", parts)


def _part(kind: str, payload: Any) -> Message:
    part = Message()
    part["content-type"] = kind
    part.set_payload(payload)
    return part


def _address(item: _Item, *numbers: int) -> str:
    name, *places = map(item.text, numbers)
    address = next((place for place in places if "@" in place), "")
    if not name or name == address:
        return address
    name = quoted_name(name)
    return f"{name} <{address}>" if address else name
