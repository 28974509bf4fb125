//! The variables that are new at each use.

use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Random {
    Uuid,
    Int,
    Text,
    Email,
}

impl Random {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "uuid" => Self::Uuid,
            "int" => Self::Int,
            "text" => Self::Text,
            "email" => Self::Email,
            _ => return None,
        })
    }

    pub fn draw(self) -> Value {
        let text = || std::iter::repeat_with(fastrand::lowercase).take(12).collect::<String>();
        match self {
            Self::Uuid => uuid::Uuid::new_v4().to_string().into(),
            // It fits any database's integer column.
            Self::Int => fastrand::i32(1..).into(),
            Self::Text => text().into(),
            Self::Email => format!("{}@example.com", text()).into(),
        }
    }
}
