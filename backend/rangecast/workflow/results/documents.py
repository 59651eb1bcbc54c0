"""Reading a result folder's documents, without loading its model."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rangecast.errors import InputError
from rangecast.workflow.fitting.assessment import Assessment
from rangecast.workflow.results import outputs
from rangecast.workflow.results.model_summary import Details
from rangecast.workflow.results.outputs import OutputFile
from rangecast.workflow.results.summary import Summary

Document = TypeVar("Document", bound=BaseModel)


def read_summary(folder: Path) -> Summary:
    return _read(folder, outputs.SUMMARY, Summary)


def read_assessment(folder: Path) -> Assessment:
    return _read(folder, outputs.ASSESSMENT, Assessment)


def read_details(folder: Path) -> Details:
    return _read(folder, outputs.DETAILS, Details)


def _read(folder: Path, file: OutputFile, kind: type[Document]) -> Document:
    try:
        return kind.model_validate_json((folder / file.name).read_bytes())
    except (OSError, ValidationError):
        raise InputError(
            f"“{folder}” is no result. Give a folder that `rangecast run` wrote."
        ) from None
