use eddylab_gpu::Gpu;
use eddylab_simulation::WallStroke;
use eddylab_simulation::block_on;
use eddylab_simulation::executor::Clock;
use eddylab_simulation::play::{Event, Player, Solver, Start, View};
use eddylab_solvers::Cpu;

use crate::fixture::gpu;

#[test]
#[ignore = "needs an adapter; `cargo xtask test` installs a software one and runs this"]
fn the_device_paints_what_the_host_does() {
    for scene in ["dissolve", "torch"] {
        let solver = Solver { name: "red-black".to_owned(), iterations: 3 };
        let start =
            Start { scene: scene.to_owned(), side: 37, scheme: None, solver, picture: None };
        let mut player = Player::new(gpu(), &start, &Cpu::new()).unwrap();
        let wall = WallStroke { from: [0.2, 0.6], to: [0.5, 0.7], erases: false };
        block_on(player.act(&Event::Walls(vec![wall]))).unwrap();
        (0..20).for_each(|_| _ = block_on(player.step(Clock::Off)).unwrap());
        for view in [View::Smoke, View::Pressure, View::Divergence] {
            let Player::Flow(engine) = &mut player else { panic!("{scene} is a flow") };
            let found = block_on(Gpu::pixels(engine.session(), view)).unwrap();
            let expected = block_on(player.paint(view)).unwrap();
            assert!(
                found.len() == expected.rgba().len()
                    && found.iter().any(|own| (130..255).contains(own))
            );
            // The host looks a flame's colour up in a table.
            let most = found.iter().zip(expected.rgba()).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(most <= Some(3), "{scene}, {view:?}: {most:?}");
        }
    }
}
