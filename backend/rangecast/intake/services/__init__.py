"""Outside services: records from GBIF and OBIS, and published layers."""
