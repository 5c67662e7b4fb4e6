"""Answers to questions about profiles."""
