//! SQLite's math functions, which a view, an index or a generated column may use.
//!
//! The bundled SQLite is built without them, and no build flag would reach `cargo install`.

use std::f64::consts::PI;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Type, Value};
use rusqlite::{Connection, Result};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

/// These give an integer back as it is.
const ROUNDING: [(&str, Unary); 4] =
    [("ceil", f64::ceil), ("ceiling", f64::ceil), ("floor", f64::floor), ("trunc", f64::trunc)];

/// Outside its domain each gives NaN, which SQLite turns into NULL.
const UNARY: [(&str, Unary); 20] = [
    ("acos", f64::acos),
    ("acosh", f64::acosh),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", f64::to_degrees),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

const BINARY: [(&str, Binary); 5] = [
    ("atan2", f64::atan2),
    ("log", logarithm),
    ("mod", |x, y| x % y),
    ("pow", f64::powf),
    ("power", f64::powf),
];

pub fn register(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    for (name, round) in ROUNDING {
        connection.create_scalar_function(name, 1, flags, move |arguments| {
            Ok(match arguments[0].numeric_type() {
                Type::Integer => Value::Integer(arguments.get(0)?),
                Type::Real => Value::Real(round(arguments.get(0)?)),
                _ => Value::Null,
            })
        })?;
    }
    for (name, function) in UNARY {
        connection.create_scalar_function(name, 1, flags, move |arguments| {
            Ok(number(arguments, 0)?.map(function))
        })?;
    }
    for (name, function) in BINARY {
        connection.create_scalar_function(name, 2, flags, move |arguments| {
            Ok(number(arguments, 0)?.zip(number(arguments, 1)?).map(|(x, y)| function(x, y)))
        })?;
    }
    connection.create_scalar_function("pi", 0, flags, |_| Ok(PI))
}

/// An argument that is a number, or text that SQLite reads as one.
fn number(arguments: &mut Context<'_>, index: usize) -> Result<Option<f64>> {
    match arguments[index].numeric_type() {
        Type::Integer | Type::Real => arguments.get(index).map(Some),
        _ => Ok(None),
    }
}

/// SQLite's logarithm of 0 is NULL, not minus infinity.
fn positive(x: f64) -> f64 {
    if x > 0.0 { x } else { f64::NAN }
}

fn logarithm(base: f64, x: f64) -> f64 {
    let divisor = positive(base).ln();
    if divisor == 0.0 { f64::NAN } else { positive(x).ln() / divisor }
}
