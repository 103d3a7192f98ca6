//! Measures eddylab beside its peers, and prints Markdown. `cargo xtask peers` installs
//! the peers and runs this from the root of the repository.

mod boxes;
mod fairness;
mod flows;
mod frames;
mod gpu;
mod memory;
mod multigrid;
mod particles;
mod peers;
mod program;
mod python;
mod race;
mod report;
mod scaling;
mod semi_implicit;
mod snow;
mod sweeps;
mod systems;

use clap::{Parser, ValueEnum};
use eddylab_lab::record::Provenance;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The benchmarks of the performance page, measured beside the peers.
#[derive(Parser)]
#[command(name = "cargo xtask peers", bin_name = "cargo xtask peers")]
struct Arguments {
    /// The parts to run [default: all, in about an hour]
    parts: Vec<Part>,
    /// Time a software adapter if there is no GPU, on small grids, only to see that all of it runs
    #[arg(long)]
    software: bool,
    /// Only the memory of a solve in this geometry, which needs a process to itself
    #[arg(long, hide = true)]
    memory_of: Option<String>,
    /// The same for a matrix of this name
    #[arg(long, hide = true)]
    memory_of_matrix: Option<String>,
    /// The same for snow on a grid of this side
    #[arg(long, hide = true)]
    memory_of_snow: Option<usize>,
    /// The same for the report of this file of records
    #[arg(long, hide = true)]
    memory_of_report: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Check that every peer starts and gives right answers
    Adapters,
    /// Jacobi and Gauss-Seidel sweeps against pyamg's, and cg against SciPy's
    Sweeps,
    /// A sweep of 4096² against the memory bandwidth
    Bandwidth,
    /// The paper's frames: tuned against plain, and converged against the shortcut
    Frames,
    /// Empty boxes against FFTW and SciPy
    Boxes,
    /// Obstacles against the best of hypre, AMGCL and pyamg
    Obstacles,
    /// A moving obstacle against the same
    Moving,
    /// A bubble at 1000:1, against the best multigrid library
    Bubble,
    /// Cells stretched 100:1, against the same
    Stretched,
    /// Matrices of a million unknowns against the same, with their memory
    Matrices,
    /// The time of amg against the size of the matrix
    AmgGrowth,
    /// The iterations of mgpcg against the grid size
    Growth,
    /// Two threads against one
    Threads,
    /// Every core against one, at 256³
    Cores,
    /// Bytes a cell at 256³
    Memory,
    /// Particle transfers: tuned against plain, their scaling, and their memory
    Transfers,
    /// A step of snow against Taichi
    Snow,
    /// The example's transfer against the built-in one that does the same
    AddedTransfer,
    /// The semi-implicit step against the explicit one
    SemiImplicit,
    /// A step of smoke against Taichi and PhiFlow
    Smoke,
    /// Each advection scheme: tuned against plain, and two threads against one
    Advection,
    /// The time for each cell of a step, at 64³ and 256³
    Cells,
    /// The dispatches, copies and memory of a frame on a GPU, which a software adapter shows too
    GpuCounts,
    /// A sweep on a GPU, against a copy and against CUDA
    GpuSweeps,
    /// Solves on a GPU, and against the usual recipe in CUDA
    GpuSolves,
    /// A step of smoke on a GPU, against CUDA
    GpuFrames,
    /// A step of snow on a GPU, against CUDA
    GpuSnow,
    /// A solve from Python against the same from Rust
    Python,
    /// How often a method is found to differ from itself
    Fairness,
    /// The time and the memory of a report over 100,000 records
    Report,
}

fn on_gpu(takes_software: bool, part: fn(&gpu::Card) -> Result) -> Result {
    gpu::Card::find(takes_software)?.iter().try_for_each(part)
}

fn main() -> Result {
    let Arguments {
        parts,
        software,
        memory_of,
        memory_of_matrix,
        memory_of_snow,
        memory_of_report,
    } = Arguments::parse();
    if let Some(geometry) = memory_of {
        return memory::print_own_memory(&geometry);
    } else if let Some(name) = memory_of_matrix {
        return memory::print_matrix_memory(&name);
    } else if let Some(cells) = memory_of_snow {
        return particles::print_own_memory(cells);
    } else if let Some(file) = memory_of_report {
        return report::print_own_memory(&file);
    }
    let made = Provenance::here();
    println!(
        "{} ({}, {} threads), {}. {}",
        made.cpu,
        made.simd,
        made.threads,
        made.compiler,
        made.caveat().unwrap_or("")
    );
    for part in if parts.is_empty() { Part::value_variants() } else { &parts } {
        match part {
            Part::Adapters => peers::check(),
            Part::Sweeps => sweeps::against_peers(),
            Part::Bandwidth => sweeps::against_bandwidth(),
            Part::Frames => frames::run(),
            Part::Boxes => boxes::run(),
            Part::Obstacles => multigrid::obstacles(),
            Part::Moving => multigrid::moving(),
            Part::Bubble => multigrid::bubble(),
            Part::Stretched => multigrid::stretched(),
            Part::Matrices => multigrid::matrices(),
            Part::AmgGrowth => multigrid::growth(),
            Part::Growth => scaling::growth(),
            Part::Threads => scaling::threads(),
            Part::Cores => scaling::all_cores(),
            Part::Memory => memory::of_solves(),
            Part::Transfers => particles::transfers(),
            Part::Snow => snow::against_taichi(),
            Part::AddedTransfer => particles::added_transfer(),
            Part::SemiImplicit => semi_implicit::against_explicit(),
            Part::GpuSnow => on_gpu(software, gpu::snow_steps),
            Part::Smoke => flows::against_peers(),
            Part::Advection => flows::advection(),
            Part::Cells => flows::growth(),
            Part::GpuCounts => on_gpu(true, |card| {
                gpu::per_frame(card)
                    .and_then(|()| gpu::memory(card))
                    .and_then(|()| gpu::snow_memory(card))
            }),
            Part::GpuSweeps => on_gpu(software, gpu::sweeps),
            Part::GpuSolves => on_gpu(software, gpu::solves),
            Part::GpuFrames => on_gpu(software, gpu::frames),
            Part::Python => python::run(),
            Part::Fairness => fairness::run(),
            Part::Report => report::run(),
        }?;
    }
    Ok(())
}
