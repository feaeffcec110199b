"""The play page: its server, and what it asks the engine."""
