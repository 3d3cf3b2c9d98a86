"""Finds the sheets, shared strings and styles of an xlsx workbook."""

import posixpath
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from ..records import UnreadableFileError
from .xlsx_values import CellFormatter, SharedStrings, read_number_formats
from .xml_package import Element, XmlPackage

MAX_SHEETS = 1_000
MAX_RELATIONSHIPS = 10 * MAX_SHEETS


class Sheet(NamedTuple):
    title: str
    part_name: str


class _Relationship(NamedTuple):
    type: str  # the last segment of its URI
    part_name: str


def read_structure(package: XmlPackage) -> tuple[list[Sheet], CellFormatter]:
    """Return the visible worksheets in order, and the formatter for their cells."""
    workbook_part_name = dict(_read_relationships(package, "").values())["officeDocument"]
    relationships = _read_relationships(package, workbook_part_name)
    sheets, epoch = [], WINDOWS_EPOCH
    for _, name, attributes, _ in package.read_elements(workbook_part_name):
        if name == "workbookPr" and attributes.get("date1904") in ("1", "true"):
            epoch = MAC_EPOCH
        elif name == "sheet" and attributes.get("state", "visible") == "visible":
            relationship_id = next((value for key, value in attributes.items() if key.endswith(":id")), "")
            if (target := relationships.get(relationship_id)) and target.type == "worksheet":
                sheets.append(Sheet(attributes["name"], target.part_name))
            if len(sheets) > MAX_SHEETS:
                raise UnreadableFileError(
                    f"The workbook has over {MAX_SHEETS:,} sheets. Save the table as CSV."
                )
    part_names = dict(relationships.values())

    def read_optional_part(part_type: str) -> Iterable[Element]:
        return package.read_elements(part_names[part_type]) if part_type in part_names else ()

    strings = SharedStrings(read_optional_part("sharedStrings"))
    return sheets, CellFormatter(strings, read_number_formats(read_optional_part("styles")), epoch)


def _read_relationships(package: XmlPackage, part_name: str) -> dict[str, _Relationship]:
    """Return, by id, the relationships of `part_name` ("" for the package) whose targets exist."""
    directory, file_name = posixpath.split(part_name)
    elements = package.read_elements(posixpath.join(directory, "_rels", f"{file_name}.rels"))
    existing_names, relationships = set(package.archive.namelist()), {}
    for _, _, attributes, _ in islice(elements, MAX_RELATIONSHIPS):
        target = posixpath.normpath(posixpath.join(directory, attributes.get("Target", ""))).lstrip("/")
        if target in existing_names:
            relationships[attributes["Id"]] = _Relationship(attributes["Type"].rpartition("/")[2], target)
    return relationships
