//! Summaries of samples.

use std::sync::OnceLock;

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

/// A value with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// `None` from a single sample.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// The geometric mean of independent samples, with Student's interval on their logarithms.
    /// Ratios are averaged this way, so that a / b and b / a agree. `None` unless there are
    /// samples and all are positive and finite.
    pub fn geometric(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let logs: Vec<f64> = samples.into_iter().map(f64::ln).collect();
        let (mean, count) = (logs.iter().mean(), logs.len() as f64);
        let half_width = students_t(logs.len()).map(|t| t * logs.iter().std_dev() / count.sqrt());
        let interval = half_width.map(|half| [(mean - half).exp(), (mean + half).exp()]);
        mean.is_finite().then_some(Self { value: mean.exp(), interval })
    }

    /// The estimate of a monotone function of the same quantity.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let ends = self.interval.map(|ends| ends.map(&function));
        Self { value: function(self.value), interval: ends.map(|[a, b]| [a.min(b), a.max(b)]) }
    }
}

/// Student's t for a 95% interval from `count` samples. It is slow to compute, so it is cached.
fn students_t(count: usize) -> Option<f64> {
    static FACTORS: [OnceLock<Option<f64>>; 64] = [const { OnceLock::new() }; 64];
    let compute = || Some(StudentsT::new(0.0, 1.0, count as f64 - 1.0).ok()?.inverse_cdf(0.975));
    FACTORS.get(count).map_or_else(compute, |known| *known.get_or_init(compute))
}

/// The value below which a `share` of the samples lie. NaN if there are none.
pub fn quantile(samples: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    Data::new(samples.into_iter().collect::<Vec<f64>>()).quantile(share)
}

/// The middle sample. NaN if there are none.
pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(samples, 0.5)
}

/// The time of some work from its repetitions. Each does exactly the same, and other programs can
/// only slow it, so the fastest is the best estimate (Chen and Revels 2016). NaN if there are none.
pub(crate) fn least_seconds(nanoseconds: &[u64]) -> f64 {
    nanoseconds.iter().min().map_or(f64::NAN, |&least| least as f64 * 1e-9)
}

/// Half the width of the 95% interval of the median, as a share of the median. The interval lies
/// between two of the samples, so it assumes nothing of their distribution. Under six samples it is
/// their whole range, which falls short of 95%. NaN under two.
pub fn noise(mut samples: Vec<f64>) -> f64 {
    samples.sort_unstable_by(f64::total_cmp);
    let (count, mut chance, mut tail) = (samples.len(), 1.0, 0.0);
    // The chance that the median has exactly `rank` samples below it is binomial.
    let outside = (0..count).take_while(|&rank| {
        tail += chance / (count as f64).exp2();
        chance *= (count - rank) as f64 / (rank + 1) as f64;
        tail <= 0.025
    });
    let rank = outside.last().unwrap_or(0);
    match count {
        0 | 1 => f64::NAN,
        _ => (samples[count - 1 - rank] - samples[rank]) / (2.0 * median(samples)),
    }
}

/// The arithmetic mean. NaN if there are no samples.
pub fn mean(samples: impl IntoIterator<Item = f64>) -> f64 {
    samples.mean()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_the_table_of_students_t() {
        // The logarithms are 1 to 5: mean 3, standard error √0.5, and t = 2.776445.
        let estimate = Estimate::geometric((1..=5).map(|n| f64::from(n).exp())).unwrap();
        let [low, high] = estimate.interval.unwrap().map(f64::ln);
        assert!((estimate.value.ln() - 3.0).abs() < 1e-12);
        assert!((low - 1.036_757).abs() < 1e-5 && (high - 4.963_243).abs() < 1e-5);
    }

    /// Tables of the sign test give the 6th and the 15th of 20, and the 2nd and the 9th of 10.
    #[test]
    fn the_interval_of_the_median_lies_between_the_tabulated_ranks() {
        let of = |count: u32| noise((1..=count).rev().map(f64::from).collect());
        assert_eq!([of(20), of(10), of(3)], [9.0 / 21.0, 7.0 / 11.0, 0.5]);
    }

    #[test]
    fn too_little_data_gives_no_interval_or_no_estimate() {
        assert_eq!(Estimate::geometric([2.0]).unwrap().interval, None);
        for samples in [&[][..], &[1.0, 0.0], &[1.0, f64::NAN]] {
            assert_eq!(Estimate::geometric(samples.iter().copied()), None);
        }
    }
}
