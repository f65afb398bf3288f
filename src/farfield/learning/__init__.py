"""What every emulator shares: splits, batches, the training loop, model files and uncertainty."""
