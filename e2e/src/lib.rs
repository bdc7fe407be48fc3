//! Real-browser tests and the benchmark.
