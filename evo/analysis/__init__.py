"""What is learned from runs: held-out tests, comparisons, statistics and exports."""
