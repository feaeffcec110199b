"""What a run tells: events, its log, its report and charts, and MLflow."""
