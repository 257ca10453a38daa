"""The files rendered from a gradebook: feedback for students, and HTML, JSON and CSV reports for staff."""
