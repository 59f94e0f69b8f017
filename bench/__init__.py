"""Times Strait beside its peers. The method is in docs/development.md."""
