"""The spec, and the one pipeline that runs it and writes a result folder."""
