"""The ocean emulator: the PDFs of a whole field from one solve, and from a few realisations if there are any."""
