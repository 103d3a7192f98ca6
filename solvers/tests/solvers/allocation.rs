#![allow(unsafe_code, reason = "counting allocations needs a global allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use eddylab_solvers::flow::{Body, Flow, FlowSettings, Matter, Obstacle, Touch};
use eddylab_solvers::{Cpu, Registry};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it hands every request to the system allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_whole_frame_allocates_nothing() {
    let (registry, cpu) = (Registry::standard(), Cpu::new());
    let touches = [Touch::new([0.5, 0.7, 0.0], 0.1, [3.0; 3])];
    let obstacles = [Obstacle::new(Body::Ball { centre: [0.4; 3], radius: 0.1 }, [0.0; 3])];
    for (method, guess) in
        registry.methods().flat_map(|m| registry.guesses().map(|g| (m.name, g.name)))
    {
        let mut backend = registry.backend::<f32>(&format!("{method}+{guess}"), &cpu).unwrap();
        let mut smoke = Flow::new("64".parse().unwrap(), FlowSettings::default()).unwrap();
        let counts = [(); 7].map(|()| {
            let before = ALLOCATIONS.get();
            smoke.set_obstacles(if method == "spectral" { &[] } else { &obstacles }).unwrap();
            smoke.advect(&cpu);
            smoke.add_forces(&cpu, &touches);
            backend.iterate(smoke.pose(&cpu), 20).unwrap();
            smoke.project(&cpu);
            ALLOCATIONS.get() - before
        });
        assert!(counts[0] > 0 && counts[4..] == [0; 3], "{method}+{guess}: {counts:?}");
    }
}

#[test]
fn nor_does_a_viscous_fire_with_every_option() {
    let (registry, cpu, mut settings) = (Registry::standard(), Cpu::new(), FlowSettings::default());
    (settings.matter, settings.advection) =
        (Matter::Fire(Default::default()), registry.advection("maccormack:order=2").unwrap());
    (settings.viscosity, settings.vorticity, settings.lift, settings.carry_pressure) =
        (1e-3, 2.0, 1.0, true);
    let (mut fire, mut backend) = (
        Flow::<f32>::new("32".parse().unwrap(), settings).unwrap(),
        registry.backend("auto", &cpu).unwrap(),
    );
    let counts = [(); 3].map(|()| {
        let before = ALLOCATIONS.get();
        fire.advect(&cpu);
        fire.add_forces(&cpu, &[Touch::new([0.5; 3], 0.1, [3.0; 3])]);
        backend.iterate(fire.pose(&cpu), 1).unwrap();
        fire.project(&cpu);
        ALLOCATIONS.get() - before
    });
    assert!(counts[0] > 0 && counts[1..] == [0; 2], "{counts:?}");
}
