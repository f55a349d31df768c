"""One report, in each format. A CLI's output stays text in all of them."""
