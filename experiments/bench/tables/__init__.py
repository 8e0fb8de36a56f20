"""One module per table. Each defines TABLE, and is listed in the runner."""
