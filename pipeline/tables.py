"""Tables of results, as files."""

import csv
import io
from typing import Any

Row = dict[str, Any]


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
