//! Exact arithmetic on numbers, times and durations. An error ends a sentence about the left side.

use std::cmp::Ordering;
use std::ops::Deref;

use jiff::SignedDuration;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use serde_json::{Number, Value};

use super::Datum;
use super::time::Time;
use crate::check::number::Decimal;

/// Exact arithmetic takes time that grows with the square of the digits.
const MAX_DIGITS: u32 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::check) enum Sign {
    Plus,
    Minus,
    Times,
    Over,
}

enum Operand {
    Number(BigRational),
    Duration(SignedDuration),
    Time(Time),
    Other,
}

impl Operand {
    fn of(datum: &Datum) -> Result<Self, String> {
        Ok(match (datum, datum.as_one()) {
            (_, Some(Value::Number(number))) => Self::Number(rational(number)?),
            (_, Some(Value::String(text))) => Time::read(text).map_or(Self::Other, Self::Time),
            (Datum::Fraction(fraction), _) => Self::Number(fraction.clone()),
            (Datum::Duration(duration), _) => Self::Duration(*duration),
            _ => Self::Other,
        })
    }
}

impl Sign {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::Times => "*",
            Self::Over => "/",
        }
    }

    pub fn apply(self, left: &Datum, right: &Datum) -> Result<Datum<'static>, String> {
        let nanos = |it: SignedDuration| BigRational::from_integer(it.as_nanos().into());
        match (Operand::of(left)?, self, Operand::of(right)?) {
            (Operand::Number(a), _, Operand::Number(b)) => number(self.on(a, b)?),
            (Operand::Duration(a), Self::Over, Operand::Duration(b)) => {
                number(self.on(nanos(a), nanos(b))?)
            }
            (Operand::Duration(a), Self::Plus | Self::Minus, Operand::Duration(b)) => {
                duration(&self.on(nanos(a), nanos(b))?)
            }
            (Operand::Duration(a), Self::Times | Self::Over, Operand::Number(b))
            | (Operand::Number(b), Self::Times, Operand::Duration(a)) => {
                duration(&self.on(nanos(a), b)?)
            }
            (Operand::Time(time), Self::Plus, Operand::Duration(by))
            | (Operand::Duration(by), Self::Plus, Operand::Time(time)) => {
                time.later_by(by).map(Datum::owned)
            }
            (Operand::Time(time), Self::Minus, Operand::Duration(by)) => {
                time.later_by(by.checked_neg().ok_or_else(too_long)?).map(Datum::owned)
            }
            (Operand::Time(later), Self::Minus, Operand::Time(earlier)) => {
                later.since(&earlier).map(Datum::Duration)
            }
            (a, _, b) => {
                let help = match (a, b) {
                    (Operand::Time(_), Operand::Number(_)) => " (a time takes a duration, as `2h`)",
                    (Operand::Number(_), Operand::Duration(_)) => " (`time` reads Unix seconds)",
                    _ if [left, right]
                        .iter()
                        .any(|it| it.as_one().is_some_and(Value::is_string)) =>
                    {
                        " (`number` and `time` read text)"
                    }
                    _ => "",
                };
                Err(format!(
                    "which `{}` cannot combine with {}{help}",
                    self.symbol(),
                    right.describe()
                ))
            }
        }
    }

    fn on(self, left: BigRational, right: BigRational) -> Result<BigRational, String> {
        Ok(match self {
            Self::Plus => left + right,
            Self::Minus => left - right,
            Self::Times => left * right,
            Self::Over if right.is_zero() => return Err("which cannot be divided by zero".into()),
            Self::Over => left / right,
        })
    }
}

impl Datum<'_> {
    /// Orders two numbers or two durations, of which one has no JSON form.
    pub fn order(&self, other: &Datum) -> Result<Ordering, String> {
        match (Operand::of(self)?, Operand::of(other)?) {
            (Operand::Number(a), Operand::Number(b)) => Ok(a.cmp(&b)),
            (Operand::Duration(a), Operand::Duration(b)) => Ok(a.cmp(&b)),
            _ => Err(format!("which cannot be compared with {}", other.a_type())),
        }
    }
}

/// Whether `seen` is no further from `wanted` than `tolerance`. Also gives the difference.
pub(in crate::check) fn is_within(
    seen: &Datum,
    wanted: &Datum,
    tolerance: &Datum,
) -> Result<(bool, Datum<'static>), String> {
    let gap = Sign::Minus.apply(seen, wanted)?;
    let is_within = match (Operand::of(&gap)?, Operand::of(tolerance)?) {
        (Operand::Number(gap), Operand::Number(most)) if !most.is_negative() => gap.abs() <= most,
        (Operand::Duration(gap), Operand::Duration(most)) if !most.is_negative() => {
            gap.unsigned_abs() <= most.unsigned_abs()
        }
        (Operand::Number(_), _) => return Err("but the tolerance is not a number from 0".into()),
        (Operand::Duration(_), _) => {
            return Err("but the tolerance is not a duration, such as `10s`".into());
        }
        _ => return Err("but `near` compares two numbers or two times".into()),
    };
    Ok((is_within, gap))
}

/// The exact sum. `Ok(None)` if an item is not a number.
pub(super) fn sum(
    items: impl Iterator<Item = impl Deref<Target = Value>>,
) -> Result<Option<Datum<'static>>, String> {
    let (mut whole, mut rest) = (0_i128, BigRational::zero());
    for item in items {
        let Some(item) = item.as_number() else { return Ok(None) };
        match item.as_i64() {
            Some(small) => whole += i128::from(small),
            None => rest += rational(item)?,
        }
    }
    number(rest + BigInt::from(whole)).map(Some)
}

/// That many seconds, to the nanosecond.
pub(super) fn seconds(count: &Number) -> Result<SignedDuration, String> {
    from_nanos(&(rational(count)? * BigInt::from(1_000_000_000)))
}

fn duration(nanos: &BigRational) -> Result<Datum<'static>, String> {
    from_nanos(nanos).map(Datum::Duration)
}

fn from_nanos(nanos: &BigRational) -> Result<SignedDuration, String> {
    let (nanos, second) = (nanos.round().to_integer(), BigInt::from(1_000_000_000));
    let parts = (&nanos / &second).to_i64().zip((nanos % second).to_i32());
    parts.map(|(seconds, nanos)| SignedDuration::new(seconds, nanos)).ok_or_else(too_long)
}

fn too_long() -> String {
    "but that is too long a time".to_owned()
}

fn too_many_digits() -> String {
    format!("but arithmetic stops at {MAX_DIGITS} digits")
}

fn rational(number: &Number) -> Result<BigRational, String> {
    let Decimal { sign, digits, exponent } = Decimal::of(number);
    if digits.len() > MAX_DIGITS as usize || exponent.unsigned_abs() > MAX_DIGITS.into() {
        return Err(too_many_digits());
    }
    let shift = i32::try_from(exponent - digits.len() as i128).map_err(|_| too_many_digits())?;
    let digits = digits.parse::<BigInt>().unwrap_or_default() * sign;
    Ok(BigRational::from_integer(10.into()).pow(shift) * digits)
}

/// As a JSON number if its decimals end.
fn number(exact: BigRational) -> Result<Datum<'static>, String> {
    // A decimal digit takes less than three and a half bits.
    if exact.numer().bits().max(exact.denom().bits()) > u64::from(MAX_DIGITS) * 7 / 2 {
        return Err(too_many_digits());
    }
    let (mut rest, mut places) = (exact.denom().clone(), 0);
    for factor in [2_u8, 5] {
        let mut count = 0;
        while (&rest % factor).is_zero() {
            rest /= factor;
            count += 1;
        }
        places = places.max(count);
    }
    let decimal = rest.is_one().then(|| decimals(&exact, places).parse::<Number>().ok());
    Ok(decimal.flatten().map_or(Datum::Fraction(exact), Datum::owned))
}

/// The first decimals of a fraction that has no last one.
pub(super) fn approximate(fraction: &BigRational) -> String {
    format!("{}…", decimals(fraction, 12))
}

fn decimals(exact: &BigRational, places: usize) -> String {
    let scaled = (exact.abs() * num_traits::pow(BigInt::from(10), places)).to_integer();
    let mut digits = format!("{scaled:0>width$}", width = places + 1, scaled = scaled.to_string());
    if places > 0 {
        digits.insert(digits.len() - places, '.');
    }
    if exact.is_negative() { format!("-{digits}") } else { digits }
}
