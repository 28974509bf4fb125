//! Carries a verifier's declared types through an expression, as in `messages first.title`.

use super::eval::FilledLeaf;
use super::{Function, Node, Step};
use crate::check::path::Types;

/// What a part of an expression gives.
struct Typed<'a> {
    types: Types<'a>,
    /// Whether it is several values of those types.
    is_plural: bool,
}

/// Fails, with what to report, on a name that the observation can never have.
pub(super) fn check_names(node: &Node, leaves: &[FilledLeaf], root: &Types) -> Result<(), String> {
    typed(node, leaves, root).map(drop)
}

fn typed<'a>(node: &Node, leaves: &[FilledLeaf], root: &Types<'a>) -> Result<Typed<'a>, String> {
    let unknown = || Typed { types: root.unknown(), is_plural: false };
    let follow = |index: usize, from: Typed<'a>| match &leaves[index] {
        FilledLeaf::Value(_) => Ok(unknown()),
        FilledLeaf::Path(path) => (path.types(&from.types))
            .map(|types| Typed { types, is_plural: from.is_plural || path.is_plural() }),
    };
    match node {
        Node::Duration(_) => Ok(unknown()),
        Node::Leaf(index) => follow(*index, Typed { types: root.clone(), is_plural: false }),
        Node::Arithmetic(first, rest) => {
            let mut terms = std::iter::once(&**first).chain(rest.iter().map(|(_, it)| it));
            terms.try_for_each(|it| check_names(it, leaves, root)).map(|()| unknown())
        }
        Node::Chain(first, steps) => {
            steps.iter().try_fold(typed(first, leaves, root)?, |from, step| match step {
                Step::Onward(index) => follow(*index, from),
                Step::Call(function, argument) => {
                    argument.iter().try_for_each(|it| check_names(it, leaves, root))?;
                    Ok(match function {
                        Function::First | Function::Last | Function::Only => {
                            let types =
                                if from.is_plural { from.types } else { from.types.items() };
                            Typed { types, is_plural: false }
                        }
                        Function::Distinct if !from.is_plural => from,
                        _ => unknown(),
                    })
                }
            })
        }
    }
}
