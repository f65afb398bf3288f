"""What spans the parts: the root config, the report and the commands."""
