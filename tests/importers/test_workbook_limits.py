"""A small xlsx file cannot make the reader use much memory or time."""

import io
import time
import tracemalloc
import zipfile
from datetime import datetime

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from recommender.importers.records import UnreadableFileError

from .helpers import names, records, refusal, saved, workbook

SHEET, STRINGS, STYLES = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml", "xl/styles.xml"
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
STRINGS_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
STRINGS_RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"
SONGS = [("Abba", "SOS")]
MAX_PEAK_BYTES = 30 * 2**20


def build_row(*string_indexes):
    return "<row>" + "".join(f'<c t="s"><v>{index}</v></c>' for index in string_indexes) + "</row>"


def build_workbook(*insertions, compression=zipfile.ZIP_DEFLATED):
    """Return a workbook of `SONGS`, after inserting each (part name, marker, xml) before its marker."""
    with zipfile.ZipFile(io.BytesIO(saved(workbook(Songs=[])))) as template:
        parts = {name: template.read(name).decode() for name in template.namelist()}
    strings = "".join(f"<si><t>{text}</t></si>" for text in ("artist", "title", *SONGS[0]))
    parts[STRINGS] = f"<sst {NAMESPACE}>{strings}</sst>"
    parts[SHEET] = (
        f"<worksheet {NAMESPACE}><sheetData>{build_row(0, 1)}{build_row(2, 3)}</sheetData></worksheet>"
    )
    declarations = [
        (
            "[Content_Types].xml",
            "</Types>",
            f'<Override PartName="/{STRINGS}" ContentType="{STRINGS_TYPE}"/>',
        ),
        (
            "xl/_rels/workbook.xml.rels",
            "</Relationships>",
            f'<Relationship Id="s" Type="{STRINGS_RELATIONSHIP}" Target="sharedStrings.xml"/>',
        ),
    ]
    for name, marker, xml in (*declarations, *insertions):
        assert marker in parts[name]
        parts[name] = parts[name].replace(marker, xml + marker, 1)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", compression, compresslevel=3) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return stream.getvalue()


def append_rows(xml):
    return SHEET, "</sheetData>", xml


def read_within_limits(content, max_seconds=20):
    """Return the names read or the error message, after asserting on peak memory and processor time."""
    tracemalloc.start()
    start_seconds = time.process_time()
    try:
        result = names(content)
    except UnreadableFileError as error:
        result = str(error)
    finally:
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert time.process_time() - start_seconds < max_seconds
    assert peak_bytes < MAX_PEAK_BYTES
    return result


REFUSED = {
    "empty cells": (lambda: [append_rows(f"<row>{'<c/>' * 5_000_000}</row>")], "over 16,384 cells"),
    "repeated cell": (lambda: [append_rows(f"<row>{'<c r="C3"/>' * 20_000}</row>")], "over 16,384 cells"),
    "styles": (lambda: [(STYLES, "</cellXfs>", "<xf/>" * 1_000_000)], "cell formats"),
    "sheets": (
        lambda: [("xl/workbook.xml", "</sheets>", '<sheet name="S" sheetId="1" r:id="rId1"/>' * 2_000)],
        "over 1,000 sheets",
    ),
    "long string": (lambda: [(STRINGS, "</sst>", f"<si><t>{'x' * 40_000_000}</t></si>")], "characters"),
    "string of many runs": (
        lambda: [(STRINGS, "</sst>", f"<si>{f'<r><t>{"x" * 1_000}</t></r>' * 40_000}</si>")],
        "characters",
    ),
    "string used often": (
        lambda: [
            (STRINGS, "</sst>", f"<si><t>{'x' * 30_000}</t></si>"),
            append_rows(build_row(4, 4) * 9_000),
        ],
        "expands to over",
    ),
    "long attribute": (lambda: [append_rows(f'<row a="{"x" * 40_000_000}"/>')], "not a readable xlsx"),
    "nesting": (lambda: [append_rows("<a>" * 1_000_000 + "</a>" * 1_000_000)], "not a readable xlsx"),
    "element names": (
        lambda: [append_rows("".join(f"<a{n}/>" for n in range(99_999)))],
        "not a readable xlsx",
    ),
    "entities": (lambda: [(SHEET, "<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]>')], "not a readable xlsx"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_oversized_structure_is_refused_at_once(case):
    get_insertions, expected_message = REFUSED[case]
    assert expected_message in read_within_limits(build_workbook(*get_insertions()))


ACCEPTED = {
    "formatted rows": lambda: append_rows(
        "".join(f'<row r="{n}" s="1" customFormat="1"><c r="A{n}" s="0"/></row>' for n in range(3, 1_000_003))
    ),
    "merged cells": lambda: (
        SHEET,
        "</worksheet>",
        f"<mergeCells>{'<mergeCell ref="C1:XFD1048576"/>' * 1_000_000}</mergeCells>",
    ),
    "empty strings": lambda: (STRINGS, "</sst>", "<si/>" * 100_000),
    "fonts": lambda: (STYLES, "</fonts>", "<font/>" * 100_000),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_formatting_costs_little(case):
    assert read_within_limits(build_workbook(ACCEPTED[case]())) == SONGS


def test_compression_that_cannot_be_read_in_bounded_steps_is_refused():
    assert "not a readable xlsx" in refusal(build_workbook(compression=zipfile.ZIP_BZIP2))


def test_rich_inline_and_prefixed_strings_are_read_without_phonetic_guides():
    rich_string = '<si><r><t xml:space="preserve">Pink </t></r><r><t>Floyd</t></r><rPh><t>no</t></rPh></si>'
    row = """<x:row xmlns:x="x" r="9">
        <x:c r="A9" t="s"><x:v>4</x:v></x:c>
        <x:c r="B9" t="inlineStr"><x:is><x:t>Us &amp;_x0020_Them</x:t></x:is></x:c>
    </x:row>"""
    _, record = records(build_workbook((STRINGS, "</sst>", rich_string), append_rows(row)))
    assert (record.row, *record.spelling[:2]) == (9, "Pink Floyd", "Us & Them")


@pytest.mark.parametrize(("attribute", "value"), [("epoch", CALENDAR_MAC_1904), ("iso_dates", True)])
def test_dates_are_read_in_each_date_system(attribute, value):
    at = datetime.fromisoformat("2024-02-01 18:30")
    book = workbook(Songs=[["artist", "title", "date"], ["Abba", "SOS", at]])
    setattr(book, attribute, value)
    assert [record.at for record in records(saved(book))] == [at]
