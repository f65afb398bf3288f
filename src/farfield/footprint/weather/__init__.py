"""Weather in one form, from ARL, WRF or ERA5 files or generated."""
