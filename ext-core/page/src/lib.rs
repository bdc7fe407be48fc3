//! From the probe's facts to what an agent reads.
