//! A placeholder's value, and how it is written as a SQL literal.

use uat_plugin_api::Literal;

use super::Dialect;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Null,
    Bool(bool),
    /// The digits of a JSON number.
    Number(String),
    /// A string, or the JSON text of an array or an object.
    Text(String),
}

impl Value {
    pub fn new(literal: &Literal, dialect: Dialect) -> Self {
        match literal.as_json().trim() {
            "null" => Self::Null,
            "true" => Self::Bool(true),
            "false" => Self::Bool(false),
            json if json.starts_with(['"', '[', '{']) => Self::Text(literal.as_text().into()),
            // SQLite would round an integer past 64 bits. As text it keeps its digits.
            json if dialect == Dialect::Sqlite
                && !json.contains(['.', 'e', 'E'])
                && json.parse::<i64>().is_err() =>
            {
                Self::Text(json.into())
            }
            json => Self::Number(json.into()),
        }
    }

    /// The literal that means this value, whatever characters it holds.
    pub fn literal(&self, dialect: Dialect) -> String {
        match self {
            Self::Null => "NULL".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(digits) => digits.clone(),
            Self::Text(text) => {
                let text = text.replace('\'', "''");
                match dialect {
                    Dialect::Sqlite if text.contains('\0') => {
                        format!("('{}')", text.replace('\0', "' || char(0) || '"))
                    }
                    Dialect::Postgres if text.contains(['\\', '\0']) => {
                        format!("E'{}'", text.replace('\\', "\\\\").replace('\0', "\\000"))
                    }
                    // With its quotes doubled, it ends in the same place in every sql_mode.
                    Dialect::Mysql => {
                        format!("'{}'", text.replace('\\', "\\\\").replace('\0', "\\0"))
                    }
                    _ => format!("'{text}'"),
                }
            }
        }
    }
}
