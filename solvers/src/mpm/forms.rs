//! A user's generic code, compiled for each precision and dimension.

use std::any::Any;
use std::sync::Arc;

/// One trait object for each of f32 and f64 in each of 2D and 3D.
#[derive(Clone)]
pub(super) struct Forms(pub Arc<[Box<dyn Any + Send + Sync>; 4]>);

impl Forms {
    pub fn get<F: ?Sized + 'static>(&self) -> Arc<F> {
        let found = self.0.iter().find_map(|own| own.downcast_ref::<Arc<F>>());
        found.expect("there is a form for each precision, in 2D and in 3D").clone()
    }
}

/// The [`Forms`] of a value in an `Arc`, as objects of a trait over `T` and `D`.
macro_rules! forms {
    ($shared:expr, $name:ident) => {
        $crate::mpm::forms::Forms(Arc::new([
            Box::new($shared.clone() as Arc<dyn $name<f32, 2>>),
            Box::new($shared.clone() as Arc<dyn $name<f32, 3>>),
            Box::new($shared.clone() as Arc<dyn $name<f64, 2>>),
            Box::new($shared.clone() as Arc<dyn $name<f64, 3>>),
        ]))
    };
}
pub(super) use forms;
