//! What a session works on, as the host holds it.

use std::any::Any;

use eddylab_solvers::flow::Flow;
use eddylab_solvers::mpm::Solid;
use eddylab_solvers::poisson::Poisson;
use eddylab_solvers::{Error, Real};

/// Everything that the next frame depends on, apart from its inputs and the guess's history.
///
/// A session keeps the kind of state that it was given, so the accessors panic on any other.
#[derive(Clone)]
pub enum State<T: Real> {
    /// Smoke, fire or a liquid.
    Flow(Box<Flow<T>>),
    /// A pressure system alone, such as a frame of a trace.
    System {
        problem: Box<Poisson<T>>,
        /// Its operator differs from the last frame's, so the next step includes the solver's
        /// set-up.
        is_new: bool,
    },
    Solid2(Box<Solid<T, 2>>),
    Solid3(Box<Solid<T, 3>>),
}

impl<T: Real> From<Flow<T>> for State<T> {
    fn from(flow: Flow<T>) -> Self {
        Self::Flow(Box::new(flow))
    }
}

impl<T: Real> From<Poisson<T>> for State<T> {
    fn from(problem: Poisson<T>) -> Self {
        Self::System { problem: Box::new(problem), is_new: false }
    }
}

impl<T: Real, const D: usize> From<Solid<T, D>> for State<T> {
    fn from(solid: Solid<T, D>) -> Self {
        let solid: Box<dyn Any> = Box::new(solid);
        let either =
            solid.downcast().map(Self::Solid2).or_else(|solid| solid.downcast().map(Self::Solid3));
        either.unwrap_or_else(|_| panic!("a solid is 2D or 3D, not {D}D"))
    }
}

impl<T: Real> State<T> {
    pub fn flow(&mut self) -> &mut Flow<T> {
        match self {
            Self::Flow(flow) => flow,
            _ => panic!("the state is not a flow"),
        }
    }

    /// From now on, stores its fields and its pressure system in f16.
    pub fn store_in_half(&mut self) {
        match self {
            Self::Flow(flow) => flow.store_in_half(),
            Self::System { problem, .. } => problem.store_in_half(),
            _ => panic!("a solid has no f16 form"),
        }
    }

    /// Refuses a state that has overflowed f16, or a liquid whose transfer has lost mass.
    pub fn check_range(&self) -> Result<(), Error> {
        match self {
            Self::Flow(flow) => flow.check_range(),
            Self::System { problem, .. } => problem.check_range(),
            _ => Ok(()),
        }
    }

    pub fn is_solid(&self) -> bool {
        matches!(self, Self::Solid2(_) | Self::Solid3(_))
    }

    /// The single system, or the latest one of a flow.
    pub fn pressure(&self) -> &Poisson<T> {
        match self {
            Self::Flow(flow) => flow.pressure(),
            Self::System { problem, .. } => problem,
            _ => panic!("a solid has no pressure system"),
        }
    }

    pub fn solid<const D: usize>(&self) -> &Solid<T, D> {
        let solid: &dyn Any = match self {
            Self::Solid2(solid) => &**solid,
            Self::Solid3(solid) => &**solid,
            _ => self,
        };
        solid.downcast_ref().expect("the state is a solid of this dimension")
    }
}
