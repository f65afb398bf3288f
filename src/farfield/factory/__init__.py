"""What every pipeline's data build shares: sites, seeds, shards, fan-out and frozen settings."""
