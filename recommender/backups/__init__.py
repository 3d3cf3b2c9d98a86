"""The backup file, and whole tables in and out of either database."""
