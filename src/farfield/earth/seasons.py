"""Where a date falls in the year."""

from datetime import datetime

DAYS_A_MONTH = 365.25 / 12


def months_since_mid_january(time: datetime) -> float:
    """From 0 to 12, and close to a whole number on the 15th of each month."""
    days = (time - datetime(time.year, 1, 15)).total_seconds() / 86400
    return days / 365.25 * 12 % 12
