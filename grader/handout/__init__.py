"""The files that a student receives for one exercise."""
