//! Other tools' test scripts, which are JavaScript.

mod lexer;
mod parser;
pub mod syntax;

pub use parser::parse;
