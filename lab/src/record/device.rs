//! The core that a measurement was timed on, and its state.

use serde::{Deserialize, Serialize};

/// A cluster of cores of one kind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Core {
    /// `little`, `mid` or `big`, or `cpu` where all are alike.
    pub name: String,
    /// Such as `Cortex-A55`, where it is known.
    pub model: Option<String>,
    /// The operating system's numbers for these cores.
    pub cpus: Vec<usize>,
    /// Their highest frequency.
    pub max_khz: Option<u64>,
}

/// What the sensors said, where they could be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The frequency that the kernel asked for. Hardware may give less.
    pub khz: Option<u64>,
    /// The hottest thermal zone of the processor.
    pub celsius: Option<f32>,
}

/// The state of a core around one measurement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The cores that the work was pinned to, as the kernel confirmed before and after. Empty if it
    /// was not pinned.
    pub pinned: Vec<usize>,
    /// Before the work, and after it.
    pub readings: [Reading; 2],
    /// The longer of a fixed workload's times before and after the work, over its time on the cool
    /// core.
    pub slowdown: f32,
    /// The core stayed more than 10% slower, even after the wait for it to cool.
    pub throttled: bool,
    /// How many times the work was timed. The last one counts.
    pub attempts: usize,
}

/// How much of the processor some timed work had, beside other programs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The wall time of the case, together with the cases that it was interleaved with.
    pub seconds: f32,
    /// The CPU time of the timing thread, where the system reports it.
    pub cpu_seconds: Option<f32>,
    /// How many times the work was timed. The last one counts.
    pub attempts: usize,
    /// Other programs disturbed even the last attempt.
    pub disturbed: bool,
}
