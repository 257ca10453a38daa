"""SQLite storage of a class's results and staff adjustments, and the grades computed from both."""
