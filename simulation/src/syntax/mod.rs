//! The text in which users give shapes and materials, such as `ball:x=0.5,radius=0.1`.

mod parsed;
pub(crate) mod slots;

pub use parsed::Parsed;
