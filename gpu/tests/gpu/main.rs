//! Every kernel against the CPU's plain code. The tests need an adapter, which may be software.

mod devices;
mod fixture;
mod frames;
mod particles;
mod pictures;
mod systems;
