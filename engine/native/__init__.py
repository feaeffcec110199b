"""Compile C++ on first use, and call it safely."""
