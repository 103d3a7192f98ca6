//! Which plan a record is part of.

use serde::{Deserialize, Serialize};

/// Identifies a plan, so that a report can keep plans apart and notice missing cases.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlanId {
    /// A hash of the whole plan and the user's methods. All its shards share it.
    pub fingerprint: String,
    /// How many cases the plan has, or this shard of it. `None` for a `tune` search.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<usize>,
    /// The part that this run measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

/// One part of a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    /// How many the plan was split into.
    pub of: usize,
    /// How many of those have any cases.
    pub filled: usize,
}
