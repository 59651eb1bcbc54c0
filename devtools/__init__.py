"""What tests and benchmarks share: real services, and real Rangecast processes on them."""
