//! NumPy's `.npy` format, in C or Fortran order and in either byte order.

use std::io::{self, BufRead, Read, Write};

use eddylab_solvers::Real;
use eddylab_solvers::grid::Shape;
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};

use super::Input;

pub(super) type Reader = NpyFile<Box<dyn BufRead>>;

/// Reads the header, and gives the shape.
pub(super) fn open(input: Input) -> Result<(Vec<usize>, Reader), String> {
    let file = NpyFile::new(input.bytes).map_err(|cause| format!("bad .npy header: {cause}"))?;
    let shape = file.shape().to_vec();
    let count = shape.iter().fold(1, |count, &n| n.saturating_mul(count));
    let DType::Plain(kind) = file.dtype() else {
        return Err("it holds records with fields, not plain numbers".to_owned());
    };
    if count == 0 {
        return Err(format!("the array is empty: its shape is {shape:?}"));
    } else if count.saturating_mul(kind.size_field()) > input.at_most {
        return Err(format!(
            "the header promises a shape of {shape:?}, which is more than the file holds: \
             it is truncated or damaged"
        ));
    } else if count > Shape::MAX_CELLS as u64 && !is_of_faces(&shape) {
        return Err(format!(
            "the shape {shape:?} is too large: the limit is {} cells",
            Shape::MAX_CELLS
        ));
    }
    Ok((shape.iter().map(|&n| n as usize).collect(), file))
}

/// Whether `shape` could be the faces of a grid within the cell limit: one longer along one axis.
fn is_of_faces(shape: &[u64]) -> bool {
    let count = shape.iter().fold(1, |count: u64, &n| n.saturating_mul(count));
    shape.iter().any(|&n| n > 1 && count - count / n <= Shape::MAX_CELLS as u64)
}

pub(super) fn read(file: Reader, shape: &[usize]) -> Result<Vec<f64>, String> {
    let DType::Plain(kind) = file.dtype() else { unreachable!("records were refused") };
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => values(file, shape, |value: f64| value),
        (TypeChar::Float, 4) => values::<f32>(file, shape, f64::from),
        (TypeChar::Float, 2) => values::<npyz::half::f16>(file, shape, f64::from),
        (TypeChar::Int, 8) => values(file, shape, |value: i64| value as f64),
        (TypeChar::Int, 4) => values::<i32>(file, shape, f64::from),
        (TypeChar::Int, 2) => values::<i16>(file, shape, f64::from),
        (TypeChar::Int, 1) => values::<i8>(file, shape, f64::from),
        (TypeChar::Uint, 8) => values(file, shape, |value: u64| value as f64),
        (TypeChar::Uint, 4) => values::<u32>(file, shape, f64::from),
        (TypeChar::Uint, 2) => values::<u16>(file, shape, f64::from),
        (TypeChar::Uint, 1) => values::<u8>(file, shape, f64::from),
        (TypeChar::Bool, 1) => values::<bool>(file, shape, f64::from),
        (TypeChar::Complex, _) => {
            Err("it holds complex numbers, but only real ones are solved for".into())
        }
        _ => Err(format!(
            "its dtype is `{kind}`: save it as float16, float32, float64, integers or bool"
        )),
    }
}

/// Reads the values into C order.
fn values<S: npyz::Deserialize>(
    file: NpyFile<impl Read>,
    shape: &[usize],
    widen: impl Fn(S) -> f64,
) -> Result<Vec<f64>, String> {
    let (count, is_fortran) = (shape.iter().product(), file.order() == Order::Fortran);
    let mut values = vec![0.0; count];
    let place = |n: usize| {
        let next = |(place, rest): (usize, usize), &extent| {
            (place * extent + rest % extent, rest / extent)
        };
        shape.iter().fold((0, n), next).0
    };
    for (n, value) in file.data::<S>().map_err(|cause| cause.to_string())?.enumerate() {
        let value = value.map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => {
                format!("it is truncated: it ends after {n} of {count} values")
            }
            _ => format!("value {n} of {count}: {cause}"),
        })?;
        values[if is_fortran { place(n) } else { n }] = widen(value);
    }
    Ok(values)
}

pub(super) fn write<T: Real>(out: impl Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    fn write_as<S: npyz::AutoSerialize>(
        out: impl Write,
        shape: &[usize],
        values: impl Iterator<Item = S>,
    ) -> io::Result<()> {
        let shape: Vec<u64> = shape.iter().map(|&n| n as u64).collect();
        let mut writer =
            npyz::WriteOptions::<S>::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
        writer.extend(values)?;
        writer.finish()
    }
    match size_of::<T>() {
        4 => write_as(out, shape, values.iter().map(|value| value.wide() as f32)),
        _ => write_as(out, shape, values.iter().map(|value| value.wide())),
    }
}
