"""Parses rosters, grade sheets, dates and downloads from instructors and learning management systems (LMS)."""
