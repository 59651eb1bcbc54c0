"""The science: arrays in, arrays out. No files, database, HTTP or queue."""
