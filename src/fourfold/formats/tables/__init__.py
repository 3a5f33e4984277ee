"""Task sets, records and exports as CSV, TSV and xlsx.

`sheets`, `headers`, `cells`, `rows` and `writing` serve any kind of table; a `Layout` names its columns.
"""
