"""What is kept on disk between runs: artifacts and goldens."""
