"""What a command needs beyond the pipeline. No feature imports another."""
