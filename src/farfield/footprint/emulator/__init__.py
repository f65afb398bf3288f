"""The footprint emulator: a first guess from a few coarse trajectories, and a network that finishes it."""
