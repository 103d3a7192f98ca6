//! Frequency and temperature, where the system lets them be read.

use std::fs;
use std::path::{Path, PathBuf};

use eddylab_lab::record::Reading;

use crate::topology::read_number;

/// A thermal zone belongs to the processor if its `type` contains one of these.
const PROCESSOR: [&str; 7] = ["cpu", "soc", "little", "mid", "big", "pkg", "core"];

pub struct Sensors {
    cpus: PathBuf,
    thermometers: Vec<PathBuf>,
}

/// Zones give thousandths of a degree. Some are not thermometers at all, and give other ranges.
fn celsius(path: &Path) -> Option<f32> {
    read_number(path)
        .map(|value| value as f32 / 1e3)
        .filter(|celsius| (1.0..150.0).contains(celsius))
}

impl Sensors {
    pub fn new(root: &Path) -> Self {
        let zones = fs::read_dir(root.join("sys/class/thermal")).into_iter().flatten().flatten();
        let kind =
            |zone: &Path| fs::read_to_string(zone.join("type")).unwrap_or_default().to_lowercase();
        // A trip point, such as `cpu-hw-trip-0`, gives a constant threshold.
        let is_thermometer =
            |zone: &PathBuf| celsius(&zone.join("temp")).is_some() && !kind(zone).contains("trip");
        let (own, others): (Vec<_>, Vec<_>) =
            (zones.map(|zone| zone.path()).filter(is_thermometer))
                .partition(|zone| PROCESSOR.iter().any(|word| kind(zone).contains(word)));
        let thermometers = if own.is_empty() { others } else { own }
            .iter()
            .map(|zone| zone.join("temp"))
            .collect();
        Self { cpus: root.join("sys/devices/system/cpu"), thermometers }
    }

    /// Reads the highest temperature, and the frequency of `cpu` if one is given.
    pub fn read(&self, cpu: Option<usize>) -> Reading {
        let mut reading = Reading::default();
        let khz = cpu.and_then(|cpu| {
            read_number(&self.cpus.join(format!("cpu{cpu}/cpufreq/scaling_cur_freq")))
        });
        reading.khz = khz.map(|khz| khz as u64);
        reading.celsius =
            self.thermometers.iter().filter_map(|path| celsius(path)).reduce(f32::max);
        reading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hottest_zone_of_the_processor_counts_and_nonsense_does_not() {
        let root = tempfile::tempdir().unwrap();
        assert_eq!(Sensors::new(root.path()).read(Some(0)), Reading::default());
        let zones = [
            ("cpu-0-0", "41500"),
            ("BIG", "47000"),
            ("battery", "60000"),
            ("cpu-1", "-273000"),
            ("soc", "87"),
            ("cpu-hw-trip-0", "105000"),
        ];
        for (n, (kind, value)) in zones.into_iter().enumerate() {
            let zone = root.path().join(format!("sys/class/thermal/thermal_zone{n}"));
            fs::create_dir_all(&zone).unwrap();
            fs::write(zone.join("type"), kind)
                .and_then(|()| fs::write(zone.join("temp"), value))
                .unwrap();
        }
        assert_eq!(Sensors::new(root.path()).read(None).celsius, Some(47.0));
    }
}
