"""Reads the entries of MTGO's ``.dek`` files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._entries import Entry, require_utf8


def xml_entries(text: str) -> list[Entry]:
    from xml.sax import ContentHandler, SAXParseException

    from defusedxml import DefusedXmlException
    from defusedxml.sax import make_parser

    for number, line in enumerate(text.split("\n"), 1):
        require_utf8(line, number)
    xml = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(xml))
    entries = []
    parser: Any = make_parser()

    class Cards(ContentHandler):
        def startElement(self, name: str, attrs: Any) -> None:
            if name == "Cards":
                entries.append(_entry(attrs, skipped + parser.getLineNumber()))

    parser.setContentHandler(Cards())
    try:
        parser.feed(xml)
        parser.close()
    except DefusedXmlException:
        raise ValueError("line 1: XML that declares entities is not read.") from None
    except SAXParseException as error:
        number = skipped + (error.getLineNumber() or 1)
        raise ValueError(f"line {number}: the XML is damaged ({error.getMessage()}).") from None
    return entries


def _entry(card: Mapping[str, str], line: int) -> Entry:
    copies, name = card.get("Quantity", ""), card.get("Name", "").strip()
    side = card.get("Sideboard", "false").lower()
    if not (copies.isascii() and copies.isdigit() and name and side in ("true", "false")):
        raise ValueError(f"line {line}: it needs a Name, a Quantity and a true or false Sideboard.")
    return Entry(line, "sideboard" if side == "true" else "main", copies, name)
