//! The laws that the solvers and the smoke obey, and the independent values that they match.

mod allocation;
mod cases;
mod guesses;
mod methods;
mod particles;
mod random_domains;
mod smoke;
mod solids;
mod stopping;
mod twins;
