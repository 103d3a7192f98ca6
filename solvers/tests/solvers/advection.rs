use eddylab_solvers::flow::{Flow, FlowSettings};
use eddylab_solvers::grid::Side;
use eddylab_solvers::{Cpu, Registry};
use fastrand::Rng;

use crate::cases::{distance, plain};
use crate::smoke::{CLOSED, MIXED, ROTATED, colours, smoke_with};

const SCHEMES: [&str; 4] = [
    "semi-lagrangian",
    "semi-lagrangian:interpolation=cubic,order=2",
    "maccormack",
    "maccormack:interpolation=cubic,order=2",
];

/// Random smoke in a random velocity, which moves it by up to seven cells.
fn stirred(scheme: &str, extents: &[usize], sides: [[Side; 2]; 3]) -> Flow<f64> {
    let (rng, mut settings) = (&mut Rng::with_seed(2), FlowSettings::default());
    (settings.sides, settings.advection) = (sides, Registry::standard().advection(scheme).unwrap());
    let mut flow = smoke_with(extents, settings, |_| rng.f64());
    for axis in 0..extents.len() {
        flow.velocity_mut().component_mut(axis).fill_with(|| 400.0 * (rng.f64() - 0.5));
    }
    flow
}

fn advected(start: &Flow<f64>, cpu: &Cpu) -> Vec<f64> {
    let mut flow = start.clone();
    flow.advect(cpu);
    colours(&flow).into_iter().chain(flow.velocity().values().map(|speed| speed / 200.0)).collect()
}

#[test]
fn tuned_advection_is_the_plain_one_and_makes_no_new_extremes() {
    for extents in [&[70, 9][..], &[64, 3], &[1, 5], &[5, 1], &[9, 6, 7], &[130, 2, 2]] {
        for (scheme, sides) in
            SCHEMES.into_iter().flat_map(|own| [CLOSED, MIXED, ROTATED].map(|sides| (own, sides)))
        {
            let start = stirred(scheme, extents, sides);
            let (expected, count) = (advected(&start, &plain()), colours(&start).len());
            for found in Cpu::new().each_simd().iter().map(|cpu| advected(&start, cpu)) {
                assert!(distance(&found, &expected) < 1e-11, "{scheme} {extents:?} {sides:?}");
                assert!(found[..count].iter().all(|value| (0.0..=1.0).contains(value)), "{scheme}");
            }
        }
    }
}

#[test]
fn threads_change_no_bit_of_advection() {
    let start = stirred("maccormack:order=2", &[210, 190], MIXED);
    assert!(
        advected(&start, &Cpu::new()) == advected(&start, &Cpu::new().with_threads(3).unwrap())
    );
}

#[test]
fn a_shift_by_whole_cells_is_exact() {
    for scheme in SCHEMES {
        let mut flow = stirred(scheme, &[9, 7], [[Side::Periodic; 2]; 3]);
        flow.velocity_mut().component_mut(0).fill(60.0);
        flow.velocity_mut().component_mut(1).fill(-30.0);
        let before = colours(&flow);
        let expected =
            Vec::from_iter((0..63).map(|n| before[(n / 9 + 1) % 7 * 9 + (n % 9 + 7) % 9]));
        assert!(distance(&advected(&flow, &Cpu::new())[..63], &expected) < 1e-12, "{scheme}");
    }
}

#[test]
fn advection_by_a_wild_velocity_stays_within_the_grid() {
    for (scheme, wild) in SCHEMES
        .into_iter()
        .flat_map(|own| [f64::NAN, f64::INFINITY, -1e300].map(|wild| (own, wild)))
    {
        for sides in [CLOSED, ROTATED] {
            let mut flow = stirred(scheme, &[9, 8], sides);
            flow.fields_mut().for_each(|own| own.1.fill(0.5));
            (0..2).for_each(|axis| flow.velocity_mut().component_mut(axis).fill(wild));
            flow.advect(&Cpu::new());
            assert!(colours(&flow).iter().all(|&value| value == 0.5), "{scheme}");
        }
    }
}
