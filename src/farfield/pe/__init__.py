"""A split-step Padé engine for the one-way wave equation. It knows no air or water."""
