//! What the driver draws, against the CPU's compositor.

use eddylab_lab::harness::DrawTimer;
use eddylab_lab::record::GpuClock;
use eddylab_lab::record::Technique;
use eddylab_render::{Screen, composite};
use eddylab_solvers::flow::Layers;

/// Rough colours. Those of a stack are black at its rim, where a pixel may fall either side.
fn layers(grid: &str) -> Layers {
    let mut layers = Layers::new(grid.parse().unwrap());
    let (shape, [nx, ny, nz]) = (layers.shape(), layers.shape().size());
    layers.paint(&|cell| {
        let ([i, j, _], mut rng) = (shape.position(cell), fastrand::Rng::with_seed(cell as u64));
        let is_rim = nz > 1 && (i % (nx - 1) == 0 || j % (ny - 1) == 0);
        [(); 3].map(|()| if is_rim { 0.0 } else { rng.f32() })
    });
    layers
}

#[test]
fn the_compositor_lays_the_front_layer_over_the_back() {
    let mut layers = Layers::new("1x1x2".parse().unwrap());
    layers.paint(&|cell| [[1.0, 0.0, 0.0], [0.0, 0.4, 0.2]][cell]);
    let pixels = composite(&layers, [10, 10]);
    assert_eq!([pixels[55], pixels[90]], [[153.0, 102.0, 51.0], [0.0, 102.0, 51.0]]);
}

#[test]
#[ignore = "needs EGL; `cargo xtask test` installs Mesa and runs it"]
fn drawn_pixels_match_the_compositor_to_within_rounding() {
    let screen = Screen::headless(GpuClock::Auto).unwrap();
    // One texel a pixel needs no filter, and is exact. A filter rounds its weights and its result, by
    // up to two levels. In a stack, each layer in front hides about half of the error behind it.
    for (grid, size, levels) in [
        ("37x23", [37, 23], 0.01),
        ("37x23", [201, 150], 2.0),
        ("13x17x5", [160, 121], 4.0),
        ("16x16x24", [99, 130], 4.0),
    ] {
        let layers = layers(grid);
        for (name, technique) in Technique::ALL {
            let drawn = screen.pixels(&layers, technique, size).unwrap();
            let pairs = drawn
                .chunks(4)
                .zip(composite(&layers, size))
                .flat_map(|(drawn, expected)| drawn.iter().zip(expected));
            let errors: Vec<f64> =
                pairs.map(|(&drawn, expected)| (f64::from(drawn) - expected).abs()).collect();
            let (worst, mean) = (
                errors.iter().copied().fold(0.0, f64::max),
                errors.iter().sum::<f64>() / errors.len() as f64,
            );
            println!("{name}, {grid} on {size:?}: {worst:.2} at worst, {mean:.2} on average");
            assert!(worst <= levels && mean < 1.0);
        }
    }
}

#[test]
#[ignore = "needs EGL; `cargo xtask test` installs Mesa and runs it"]
fn both_clocks_give_times_and_an_impossible_screen_is_refused() {
    let (layers, screen) = (layers("16x16x4"), Screen::headless(GpuClock::Queries).unwrap());
    assert!(screen.graphics().timer_queries);
    let time = |screen: &Screen| {
        let mut repeat = screen.prepare(&layers, Technique::Slices, [64, 64]).unwrap();
        assert!((0..5).find_map(|_| repeat()).unwrap().iter().all(|&seconds| seconds > 0.0));
    };
    time(&screen);
    assert!(
        screen.prepare(&layers, Technique::Slices, [1 << 20, 4]).err().unwrap().contains("limit")
    );
    time(&Screen::headless(GpuClock::Readback).unwrap());
}
