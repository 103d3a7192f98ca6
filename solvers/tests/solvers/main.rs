//! The laws that the solvers and the smoke obey, and the independent values that they match.

mod advection;
mod allocation;
mod cases;
mod gases;
mod guesses;
mod liquids;
mod methods;
mod particles;
mod random_domains;
mod smoke;
mod solids;
mod stopping;
mod twins;
