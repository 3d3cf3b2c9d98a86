"""The plain table: CSV, TSV or xlsx with an artist and a title column."""
