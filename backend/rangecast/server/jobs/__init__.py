"""The queue. The database is the truth; the broker only wakes workers."""
