//! Reads the fields of a collection, whose types vary with the tool that wrote it.

use uat_lang::source::{Kind, Node};

pub fn scalar(node: &Node) -> String {
    match &node.kind {
        Kind::String(text) => text.clone(),
        Kind::Null => String::new(),
        _ => node.to_json().to_string(),
    }
}

/// Empty if there is no such field.
pub fn text(node: &Node, key: &str) -> String {
    node.get(key).map(scalar).unwrap_or_default()
}

pub fn flag(node: &Node, key: &str) -> Option<bool> {
    if let Kind::Bool(flag) = node.get(key)?.kind { Some(flag) } else { None }
}

/// The items of a list that are not switched off.
pub fn entries(list: Option<&Node>) -> impl Iterator<Item = &Node> {
    let is_on =
        |it: &&Node| flag(it, "disabled") != Some(true) && flag(it, "enabled") != Some(false);
    list.into_iter().flat_map(Node::items).filter(is_on)
}
