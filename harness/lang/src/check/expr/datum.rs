//! What an expression gives.

use std::borrow::Cow;

use jiff::SignedDuration;
use num_rational::BigRational;
use serde_json::Value;

use super::arithmetic::approximate;
use crate::check::compare::a_type;
use crate::check::judgement::describe;

#[derive(Debug, Clone)]
pub(in crate::check) enum Datum<'a> {
    One(Cow<'a, Value>),
    /// The matches of a path with a wildcard, filter, slice, union or descent.
    Matches(Vec<Cow<'a, Value>>),
    /// A quotient whose decimals never end.
    Fraction(BigRational),
    Duration(SignedDuration),
}

impl<'a> Datum<'a> {
    pub fn owned(value: impl Into<Value>) -> Self {
        Self::One(Cow::Owned(value.into()))
    }

    pub fn as_one(&self) -> Option<&Value> {
        match self {
            Self::One(value) => Some(value),
            _ => None,
        }
    }

    /// The JSON value, or else the datum back.
    pub fn into_value(self) -> Result<Cow<'a, Value>, Self> {
        match self {
            Self::One(value) => Ok(value),
            Self::Matches(all) => Ok(Cow::Owned(all.into_iter().map(Cow::into_owned).collect())),
            other => Err(other),
        }
    }

    /// Matches as one array, and anything else as it is.
    pub fn joined(self) -> Self {
        self.into_value().map_or_else(|other| other, Self::One)
    }

    /// The items of a list, or else the datum back.
    pub fn into_items(self) -> Result<Vec<Cow<'a, Value>>, Self> {
        match self {
            Self::Matches(all) => Ok(all),
            Self::One(Cow::Borrowed(Value::Array(all))) => {
                Ok(all.iter().map(Cow::Borrowed).collect())
            }
            Self::One(Cow::Owned(Value::Array(all))) => {
                Ok(all.into_iter().map(Cow::Owned).collect())
            }
            other => Err(other),
        }
    }

    pub fn a_type(&self) -> &'static str {
        match self {
            Self::One(value) => a_type(value),
            Self::Matches(_) => "an array",
            Self::Fraction(_) => "a number",
            Self::Duration(_) => "a duration",
        }
    }

    /// As it would be written.
    pub fn show(&self) -> String {
        match self {
            Self::One(value) => value.to_string(),
            Self::Matches(all) => {
                let all: Vec<_> = all.iter().map(ToString::to_string).collect();
                format!("[{}]", all.join(","))
            }
            Self::Fraction(fraction) => approximate(fraction),
            Self::Duration(duration) => format!("{duration:#}"),
        }
    }

    /// With its type, such as `"0" (string)`.
    pub fn describe(&self) -> String {
        match self {
            Self::One(value) => describe(value),
            Self::Matches(_) => format!("{} (array)", self.show()),
            Self::Fraction(_) => format!("{} (number)", self.show()),
            Self::Duration(_) => format!("{} (duration)", self.show()),
        }
    }
}
