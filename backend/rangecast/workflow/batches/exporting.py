"""Tables as a product shows them, and as files."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from rangecast.intake.export import CSV, EXCEL, write_table, write_workbook
from rangecast.sdm.listing import Listing, Row
from rangecast.workflow.analyses.products import Attachment


def shown(name: str, title: str, caption: str, table: pd.DataFrame) -> Listing:
    rows: list[Row] = [
        {str(heading): None if pd.isna(value) else value for heading, value in row.items()}
        for row in table.to_dict("records")
    ]
    return Listing(id=name, title=title, caption=caption, rows=rows)


def attach(tables: Mapping[str, pd.DataFrame], workbook: str, folder: Path) -> list[Attachment]:
    """A CSV file for each table, named after its title, and a workbook of them all."""
    files = []
    for title, table in tables.items():
        name = f"{title.lower().replace(' ', '_')}.csv"
        texts = {column: "" for column in table.columns if table[column].dtype.kind not in "fiub"}
        write_table(table.fillna(texts), folder / name)
        files.append(Attachment(file=name, media_type=CSV, description=f"{title}, as a table"))
    write_workbook(tables, folder / workbook)
    return [*files, Attachment(file=workbook, media_type=EXCEL, description="Every table")]
