//! The laws that the solvers and the smoke obey, and the independent values that they match.

mod advection;
mod allocation;
mod amg;
mod cases;
mod colliders;
mod contrast;
mod exported;
mod gases;
mod guesses;
mod liquids;
mod materials;
mod methods;
mod particles;
mod random_domains;
mod smoke;
mod solids;
mod stopping;
mod twins;
mod two_fluids;
mod units;
mod walls;
