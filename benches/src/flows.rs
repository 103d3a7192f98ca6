//! Whole steps of smoke: against PhiFlow and Taichi, under each advection scheme, and as grids grow.

use eddylab_simulation::executor::{Limits, Platform};
use eddylab_simulation::scene::{Scene, SceneOptions};
use eddylab_simulation::{Simulation, block_on};
use eddylab_solvers::flow::Flow;
use eddylab_solvers::poisson::Stop;
use eddylab_solvers::{Cpu, Implementation, Registry};

use crate::race::{Contender, Lap, digits, heading, race, ratio, row};
use crate::{Result, program};

const SIDE: usize = 256;
const ROUNDS: usize = 7;
/// The frames of a turn.
const STEPS: usize = 5;

/// A scene in f32 that goes on from turn to turn.
struct Running {
    simulation: Simulation<f32>,
    frame: usize,
}

impl Running {
    fn new(
        scene: &str,
        grid: &str,
        solver: &str,
        threads: usize,
        options: &SceneOptions,
    ) -> Result<Self> {
        let (registry, cpu) = (Registry::standard(), Cpu::new().with_threads(threads)?);
        let scene = Scene::new(&registry, scene, grid.parse()?, 0, options)?;
        Ok(Self {
            simulation: Simulation::new(Platform::cpu(&registry), scene, solver, &cpu)?,
            frame: 0,
        })
    }

    fn flow(&mut self) -> Result<&mut Flow<f32>> {
        Ok(block_on(self.simulation.session.flow())?)
    }

    /// The time of one of so many steps, each with the check of its residual.
    fn advance(&mut self, steps: usize, tolerance: f64) -> Result<Lap> {
        let (limits, start) = (Limits::new(Some(tolerance), None), std::time::Instant::now());
        for frame in self.frame..self.frame + steps {
            let stop = block_on(self.simulation.advance(frame, limits))?.stop;
            if stop != Stop::Converged {
                return Err(format!("frame {frame}: {}", stop.name()).into());
            }
        }
        self.frame += steps;
        Ok(Lap { solve: start.elapsed().as_secs_f64() / steps as f64, ..Lap::default() })
    }
}

/// 1e-4, or ten times the least residual that f32 allows on the scene's first system.
pub fn converged(scene: &str, grid: &str) -> Result<f64> {
    let mut own = Running::new(scene, grid, "mgpcg", 1, &SceneOptions::default())?;
    block_on(own.simulation.advance(0, Limits::new(Some(0.0), Some(50))))?;
    let floor = own.flow()?.pressure().relative_residual();
    Ok((10.0 * floor).max(1e-4))
}

pub fn colours(flow: &Flow<f32>) -> Vec<f32> {
    flow.fields().flat_map(|own| own.1).copied().collect()
}

/// From what a peer left: its last residual, and the distance between its smoke and ours, as a share
/// of how far ours has changed. It is an error if it ran another scene.
fn check(first: &[f32], ours: &Flow<f32>, bytes: &[u8]) -> Result<[String; 2]> {
    let (values, last) = (
        Vec::from_iter(bytes.as_chunks().0.iter().map(|own| f32::from_ne_bytes(*own))),
        colours(ours),
    );
    let (smoke, velocities) = values.split_at_checked(first.len()).ok_or("its output is short")?;
    let apart = |other: &[f32]| {
        other.iter().zip(&last).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>().sqrt()
    };
    let mut divergences = velocities.chunks_exact(2 * SIDE * (SIDE + 1)).map(|faces| {
        let mut flow = ours.clone();
        for (axis, faces) in faces.chunks(SIDE * (SIDE + 1)).enumerate() {
            flow.velocity_mut().component_mut(axis).copy_from_slice(faces);
        }
        flow.divergence()
    });
    let (before, after) =
        divergences.next().zip(divergences.next()).ok_or("its output is short")?;
    match apart(smoke) / apart(first) {
        share if share < 0.1 => Ok([after / before, share].map(|own| format!("{own:.1e}"))),
        share => Err(format!("its smoke ends {share:.1e} of the change away from ours").into()),
    }
}

pub fn against_peers() -> Result {
    let (grid, options) = (SIDE.to_string(), SceneOptions::default());
    let tolerance = converged("dissolve", &grid)?;
    heading(
        &format!("A whole {SIDE}x{SIDE} step of smoke in f32, to {tolerance:.1e}"),
        &[
            "Peer",
            "Threads",
            "Its step",
            "`auto`",
            "Speed-up",
            "With `mgpcg`",
            "Its residual",
            "Difference in smoke",
        ],
    );
    let peers = [
        ("Taichi, MGPCG", "taichi_smoke.py", "1", 1),
        ("Taichi, MGPCG", "taichi_smoke.py", "2", 2),
        ("PhiFlow, JAX, CG", "phiflow_smoke.py", "jax", 2),
        ("PhiFlow, NumPy, CG", "phiflow_smoke.py", "numpy", 2),
    ];
    for (name, script, setting, threads) in peers {
        const FILE: &str = "target/peers/smoke.bin";
        let start = |solver| Running::new("dissolve", &grid, solver, threads, &options);
        let (mut auto, mut general) = (start("auto+previous")?, start("mgpcg+previous")?);
        let first = colours(auto.flow()?);
        std::fs::write(FILE, bytemuck::cast_slice(&first))?;
        let (mut child, peer) = program::start(
            &format!("{script} {FILE} {SIDE} {tolerance} {STEPS} {setting}"),
            1.0 / STEPS as f64,
        )?;
        let contenders: [Contender; 3] = [
            Box::new(|| auto.advance(STEPS, tolerance)),
            Box::new(|| general.advance(STEPS, tolerance)),
            peer,
        ];
        let [ours, by_mgpcg, theirs] = race(ROUNDS, contenders);
        let status = child.wait()?;
        if !status.success() {
            return Err(format!("{name} failed ({status})").into());
        }
        let [residual, difference] = check(&first, auto.flow()?, &std::fs::read(FILE)?)
            .map_err(|cause| format!("{name}: {cause}"))?;
        let speed = |own: &crate::race::Laps| ratio(own.speed(&theirs, Lap::total));
        row(&[
            name,
            &threads.to_string(),
            &theirs.show(),
            &ours.show(),
            &speed(&ours),
            &speed(&by_mgpcg),
            &residual,
            &difference,
        ]);
    }
    Ok(())
}

/// A turn is one converged step of a scene.
pub fn stepping(
    scene: &str,
    grid: &str,
    threads: usize,
    tolerance: f64,
) -> Result<Contender<'static>> {
    let mut own = Running::new(scene, grid, "auto+previous", threads, &SceneOptions::default())?;
    Ok(Box::new(move || own.advance(1, tolerance)))
}

pub fn advection() -> Result {
    heading(
        "Advecting smoke and its velocity at 512x512 in f32",
        &["Scheme", "Tuned", "Over plain", "Two threads over one"],
    );
    for scheme in [
        "semi-lagrangian",
        "semi-lagrangian:interpolation=cubic,order=2",
        "maccormack",
        "maccormack:order=2",
    ] {
        let options =
            SceneOptions { advection: Some(scheme.to_owned()), ..SceneOptions::default() };
        let mut start = Running::new("dissolve", "512", "auto", 1, &options)?;
        start.advance(30, 0.1)?;
        let start = start.flow()?;
        let cpus = [
            Cpu::new(),
            Cpu::new().with_implementation(Implementation::Plain),
            Cpu::new().with_threads(2)?,
        ];
        let [tuned, plain, threaded] = race(
            ROUNDS,
            cpus.map(|cpu| -> Contender {
                let mut flow = start.clone();
                Box::new(move || Ok(Lap::of_work(|| flow.advect(&cpu))))
            }),
        );
        let gain = |fast: &crate::race::Laps, slow| ratio(fast.speed(slow, Lap::total));
        row(&[
            &format!("`{scheme}`"),
            &tuned.show(),
            &gain(&tuned, &plain),
            &gain(&threaded, &tuned),
        ]);
    }
    Ok(())
}

pub fn growth() -> Result {
    heading("A whole step in f32, for each cell", &["Scene", "Tolerance", "64³", "256³", "Growth"]);
    for scene in ["dissolve", "obstacles", "plume"] {
        let (grids, options) = (["64x64x64", "256x256x256"], SceneOptions::default());
        let tolerance = converged(scene, grids[1])?;
        let contender = |grid: &str| -> Result<Contender> {
            let mut own = Running::new(scene, grid, "auto+previous", 1, &options)?;
            let cells = own.simulation.scene.shape().cells() as f64;
            Ok(Box::new(move || {
                own.advance(2, tolerance).map(|lap| Lap { solve: lap.solve / cells, ..lap })
            }))
        };
        let [small, large] = race(5, [contender(grids[0])?, contender(grids[1])?]);
        let growth = small.speed(&large, Lap::total);
        let each =
            |laps: &crate::race::Laps| format!("{} ns", digits(1e9 * laps.median(Lap::total)));
        row(&[scene, &format!("{tolerance:.1e}"), &each(&small), &each(&large), &ratio(growth)]);
    }
    Ok(())
}
