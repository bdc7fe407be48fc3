//! Sites, levels, grants, limits and the decision.
