//! What "use strict" forbids among the statements that the parser reads.
//!
//! It reads no `with`, `delete`, octal literal or repeated parameter, so those are manual in any script.

use super::syntax::{Expr, Statement, StatementKind};
use crate::draft::Why;

/// `this` is undefined in a strict function, and the others cannot be declared or set.
const RESERVED: &str =
    "implements interface package private protected public static eval arguments this";

/// Whether the body of a script or of a function has the directive.
pub fn is_asked_for(body: &[Statement]) -> bool {
    body.iter()
        .any(|it| matches!(&it.kind, StatementKind::Expr(Expr::Text(it)) if it == "use strict"))
}

pub fn refusal(what: &str) -> Why {
    format!("under \"use strict\", JavaScript may fail on {what}")
}

pub fn check_name(name: &str) -> Result<(), Why> {
    if RESERVED.split(' ').any(|it| it == name) {
        return Err(refusal(&format!("the name `{name}`")));
    }
    Ok(())
}

/// Checks an expression without its parts.
pub fn check(expression: &Expr) -> Result<(), Why> {
    match expression {
        Expr::Name(name) => check_name(name),
        Expr::Function(function) => function.parameters.iter().try_for_each(|it| check_name(it)),
        Expr::Assign(target, _) => match &**target {
            Expr::Member { object, .. } if !matches!(&**object, Expr::Name(it) if it == "tests") => {
                Err(refusal("setting a member"))
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}
