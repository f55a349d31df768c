"""Writing goldens: which results may be pinned, what of them varies, and a review."""
