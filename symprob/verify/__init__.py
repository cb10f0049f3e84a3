"""Cross-checks, verdicts and witnesses: where the two routes meet."""
