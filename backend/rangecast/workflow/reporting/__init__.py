"""The report, its methods text and the ODMAP protocol."""
