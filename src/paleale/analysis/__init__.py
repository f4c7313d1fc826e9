"""Score tables in; statistics, plots and the report out."""
