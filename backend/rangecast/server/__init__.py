"""The REST API, the database and the workers, arranged by feature."""
