"""The globe: geodesics, and fields on it."""
