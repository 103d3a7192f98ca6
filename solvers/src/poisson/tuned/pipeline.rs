//! Temporal blocking: runs several passes over the bands of a grid in one trip through the cache.
//!
//! Stage s of a band may read what stage s − 1 left in that band and in the two beside it. So the
//! stages follow one band behind each other. With threads, each part is a range of bands that
//! narrows by one a stage, and the wedges left between the ranges are filled in afterwards. Every
//! band sees the same inputs as if the stages ran one after another, whatever the thread count.

use crate::Cpu;

#[derive(Debug, Clone)]
pub(super) struct Pipeline {
    pub cpu: Cpu,
    pub bands: usize,
    /// The cells to share among threads. Zero keeps all on one.
    pub cells: usize,
    /// Only adjacent bands are neighbours. A periodic side can make this false.
    pub local: bool,
}

impl Pipeline {
    /// The number of ranges of bands that run in parallel. It exceeds the threads only if each
    /// range is long, as every range adds a wedge.
    pub fn parts(&self) -> usize {
        let most = self.cpu.threads().max(self.bands / 16).min(self.bands);
        self.cpu.parts_for(self.cells).min(most)
    }

    /// Calls `work(stage, band)` for every pair. On one thread, each stage takes its bands in
    /// ascending order.
    pub fn run(&self, stages: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        self.run_towards(false, stages, work);
    }

    /// Like [`Self::run`], but in descending order if `backward`.
    pub fn run_towards(&self, backward: bool, stages: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        let parts = self.parts();
        if stages > 1 && !(self.local && (parts == 1 || self.bands >= 2 * stages * parts)) {
            return (0..stages)
                .for_each(|stage| self.run_towards(backward, 1, &|_, band| work(stage, band)));
        }
        let work = |stage, band| work(stage, if backward { self.bands - 1 - band } else { band });
        let edge = |part: usize| self.bands * part / parts;
        self.cpu.fork(parts, &|part| {
            let part = if backward { parts - 1 - part } else { part };
            let (low, high) = (edge(part), edge(part + 1));
            for front in low..high + stages.saturating_sub(1) {
                for stage in 0..stages.min(front - low + 1) {
                    let from = if part == 0 { low } else { low + stage };
                    let to = if part + 1 == parts { high } else { high - stage };
                    if (from..to).contains(&(front - stage)) {
                        work(stage, front - stage);
                    }
                }
            }
        });
        if stages > 1 {
            self.cpu.fork(parts - 1, &|gap| {
                for stage in 1..stages {
                    (edge(gap + 1) - stage..edge(gap + 1) + stage)
                        .for_each(|band| work(stage, band));
                }
            });
        }
    }

    /// The same bands on one thread, for stages in which a band depends on the one before.
    pub fn serial(&self) -> Self {
        Self { cells: 0, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn every_stage_runs_once_and_after_its_inputs() {
        for threads in 1..=4 {
            let cpu = Cpu::new().with_threads(threads).unwrap();
            for (bands, stages) in
                (1..40).flat_map(|bands| (0..7).map(move |stages| (bands, stages)))
            {
                let done = Mutex::new(vec![0; bands]);
                let pipeline = Pipeline { cpu: cpu.clone(), bands, cells: usize::MAX, local: true };
                cpu.enter(usize::MAX, || {
                    pipeline.run_towards(bands % 2 == 0, stages, &|stage, band| {
                        let mut done = done.lock().unwrap();
                        assert_eq!(done[band], stage);
                        assert!(
                            done[band.saturating_sub(1)..bands.min(band + 2)]
                                .iter()
                                .all(|&n| n >= stage)
                        );
                        done[band] += 1;
                    })
                });
                assert_eq!(done.into_inner().unwrap(), vec![stages; bands]);
            }
        }
    }
}
