//! Digests: each measurement reduced to a few summary numbers.

use eddylab_lab::plan::Kind;
use eddylab_lab::record::{Adapter, Case, Code, Measurement, Origin, Record, Run, Stage, Status};
use eddylab_lab::statistics::{mean, median, noise, quantile};
use serde_json::{Value, json};

use super::group::{Seeded, distance, divergence};

/// A summary number of a case. One that does not apply is NaN.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    /// The seconds of a solve, of a frame of a real-time loop, of the transfer to the grid (P2G)
    /// per particle, or of a render pass.
    Time,
    Iterations,
    Divergence,
    Distance,
    /// Peak memory, in bytes.
    Memory,
    /// The seconds of a whole frame of a run.
    Frame,
    /// The 99th-percentile frame time of a real-time loop.
    P99,
    /// The seconds per particle of the transfer to the grid and back (P2G and G2P).
    RoundTrip,
    MomentumError,
    /// The parts of a solve's seconds that its guess and its set-up take.
    Guess,
    SetUp,
    /// The relative uncertainty of the time, from its repetitions.
    Noise,
}

impl Measure {
    /// One of `Plot::MEASURES`.
    pub fn named(name: &str) -> Option<Self> {
        let all = [
            Self::Time,
            Self::Iterations,
            Self::Divergence,
            Self::Distance,
            Self::Memory,
            Self::Frame,
        ];
        eddylab_lab::record::Plot::MEASURES
            .into_iter()
            .zip(all)
            .find(|own| own.0 == name)
            .map(|own| own.1)
    }
}

/// Each exported value: its name in CSV and JSON, the kind that has it, its measure and its factor.
pub(super) const EXPORTED_MEASURES: [(&str, Option<Kind>, Measure, f64); 15] = [
    ("iterations", None, Measure::Iterations, 1.0),
    ("divergence", None, Measure::Divergence, 1.0),
    ("distance", None, Measure::Distance, 1.0),
    ("solve_seconds", Some(Kind::Run), Measure::Time, 1.0),
    ("step_seconds", Some(Kind::Run), Measure::Frame, 1.0),
    ("frame_seconds", Some(Kind::Live), Measure::Time, 1.0),
    ("p99_seconds", None, Measure::P99, 1.0),
    ("render_seconds", Some(Kind::Draw), Measure::Time, 1.0),
    ("to_grid_ns", Some(Kind::Pass), Measure::Time, 1e9),
    ("round_trip_ns", None, Measure::RoundTrip, 1e9),
    ("momentum_error", None, Measure::MomentumError, 1.0),
    ("peak_bytes", None, Measure::Memory, 1.0),
    ("noise", None, Measure::Noise, 1.0),
    ("guess_seconds", Some(Kind::Run), Measure::Guess, 1.0),
    ("setup_seconds", Some(Kind::Run), Measure::SetUp, 1.0),
];

/// A record's summary values as JSON, once for each implementation that was timed.
pub fn digests(record: &Record) -> Vec<Value> {
    let describe = |digest: Digest| {
        let mut json = json!({ "implementation": digest.code, "flaw": digest.flaw, "delegate": digest.delegate });
        for (name, _, measure, factor) in
            EXPORTED_MEASURES.into_iter().filter(|own| own.1.is_none_or(|kind| kind == digest.kind))
        {
            json[name] = json!(factor * digest.get(measure));
        }
        json
    };
    match &record.measurement {
        Measurement::Curve(curve) => {
            vec![json!({ "convergence_factor": curve.convergence_factor() })]
        }
        _ => Digest::of(record, &mut 0).into_iter().map(describe).collect(),
    }
}

#[derive(Clone)]
pub(super) struct Digest {
    pub kind: Kind,
    pub case: Case,
    pub place: usize,
    /// The implementation that was timed.
    pub code: Code,
    /// Indices of its machine in the record set, and of its scene inputs in its sweep.
    pub machine: usize,
    pub props: usize,
    pub delegate: Option<String>,
    /// This flag and the next two are caveats to show beside the timing.
    pub is_throttled: bool,
    pub is_disturbed: bool,
    pub is_software: bool,
    pub adapter: Option<Adapter>,
    pub is_pressure_only: bool,
    pub origins: Vec<Origin>,
    /// The number of frames that did not reach the tolerance.
    pub missed: usize,
    /// The frames that a real-time loop ran, which are fewer than planned if its time ran out.
    pub frames: Option<usize>,
    /// The run without its timings, for per-frame plots. Only the first few digests keep it.
    pub run: Option<Box<Run>>,
    pub is_complete: bool,
    pub flaw: Option<String>,
    pub values: [f64; 12],
}

impl Seeded for Digest {
    fn case(&self) -> &Case {
        &self.case
    }

    fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn flaw(&self) -> Option<String> {
        self.flaw.clone()
    }
}

impl Digest {
    pub fn get(&self, measure: Measure) -> f64 {
        self.values[measure as usize]
    }

    fn with(mut self, values: &[(Measure, f64)]) -> Self {
        values.iter().for_each(|&(measure, value)| self.values[measure as usize] = value);
        self
    }

    fn blank(record: &Record, kind: Kind, status: &Status) -> Self {
        Self {
            kind,
            case: record.measurement.case().clone(),
            place: record.place,
            code: Code::Tuned,
            machine: 0,
            props: 0,
            delegate: None,
            is_throttled: record.conditions.as_ref().is_some_and(|own| own.throttled),
            is_disturbed: record.is_disturbed(),
            is_software: record.is_software(),
            adapter: record.adapter.clone(),
            is_pressure_only: record.pressure_only,
            origins: record.origins.clone(),
            missed: 0,
            frames: None,
            run: None,
            is_complete: *status == Status::Completed,
            flaw: status.flaw(),
            values: [f64::NAN; 12],
        }
    }

    /// The cost of a convergence curve's last solve.
    pub fn of_curve(record: &Record) -> Option<Self> {
        let Measurement::Curve(curve) = &record.measurement else { return None };
        let last = curve.points.last();
        let [iterations, seconds] = curve
            .to_tolerance()
            .or(last.map(|own| [own.iterations as f64, own.seconds()]))
            .unwrap_or([f64::NAN; 2]);
        let noise =
            noise(last.iter().flat_map(|own| &own.nanoseconds).map(|&time| time as f64).collect());
        let values =
            [(Measure::Iterations, iterations), (Measure::Time, seconds), (Measure::Noise, noise)];
        Some(
            Self { code: curve.implementation, ..Self::blank(record, Kind::Curve, &curve.status) }
                .with(&values),
        )
    }

    /// One digest for each implementation that was timed, or none for curves, pictures and the
    /// like. `room` counts down how many more runs may keep their frames.
    pub fn of(record: &Record, room: &mut usize) -> Vec<Self> {
        use Measure::*;
        let blank = |kind, status| Self::blank(record, kind, status);
        let bytes = |bytes: Option<u64>| bytes.map_or(f64::NAN, |bytes| bytes as f64);
        match &record.measurement {
            Measurement::Run(run) => {
                let mut counted = Self {
                    delegate: run.delegate.clone(),
                    flaw: run.flaw(),
                    missed: run.missed(),
                    ..blank(Kind::Run, &run.status)
                };
                if *room > 0
                    && run.case.seed == 0
                    && run.case.tolerance.is_some()
                    && run.case.frames > 1
                {
                    counted.run.insert(Box::new(run.clone())).samples = Vec::new();
                    *room -= 1;
                }
                let counted = counted.with(&[
                    (Iterations, run.iterations()),
                    (Divergence, divergence(run)),
                    (Distance, distance(run)),
                ]);
                let codes = Code::ALL
                    .into_iter()
                    .map(|own| own.1)
                    .filter(|&code| run.samples.iter().any(|own| own.implementation == code));
                let timed = |code| {
                    let peak =
                        bytes(run.peak_bytes.iter().find(|own| own.0 == code).map(|own| own.1));
                    Self { code, ..counted.clone() }.with(&[
                        (Time, run.seconds(code, Stage::SOLVE)),
                        (Frame, run.seconds(code, &[Stage::SOLVE, Stage::FLOW].concat())),
                        (Guess, run.seconds(code, &[Stage::Guess])),
                        (SetUp, run.seconds(code, &[Stage::SetUp])),
                        (Memory, peak),
                        (Noise, run.noise(code)),
                    ])
                };
                Some(codes.map(timed).collect::<Vec<_>>())
                    .filter(|all| !all.is_empty())
                    .unwrap_or_else(|| vec![counted])
            }
            Measurement::Pass(pass) => {
                let ([to_grid, round_trip], times) =
                    (pass.seconds_per_particle(), pass.to_grid.iter().map(|&time| time as f64));
                let values = [
                    (Time, to_grid),
                    (RoundTrip, round_trip),
                    (MomentumError, pass.error.into()),
                    (Memory, bytes(pass.peak_bytes)),
                    (Noise, noise(times.collect())),
                ];
                vec![blank(Kind::Pass, &Status::Completed).with(&values)]
            }
            Measurement::Live(live) if live.rate.is_none() => {
                let frames = live.seconds(|_| true);
                vec![Self { frames: Some(frames.len()), ..blank(Kind::Live, &live.status) }.with(
                    &[
                        (Time, median(frames.clone())),
                        (P99, quantile(frames, 0.99)),
                        (Iterations, mean(live.iterations.iter().map(|&count| count as f64))),
                        (Divergence, mean(live.divergence.iter().map(|&left| f64::from(left)))),
                    ],
                )]
            }
            Measurement::Draw(draw) => {
                let is_software = draw.graphics.as_ref().is_some_and(|graphics| graphics.software);
                let values =
                    [(Time, median(draw.seconds())), (Noise, noise(draw.seconds().collect()))];
                vec![Self { is_software, ..blank(Kind::Draw, &draw.status) }.with(&values)]
            }
            _ => Vec::new(),
        }
    }
}
