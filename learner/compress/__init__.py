"""Distil a student, and squeeze it into a size."""
