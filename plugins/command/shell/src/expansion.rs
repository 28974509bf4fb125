//! Reads what `$` and backticks open, and writes or refuses the values inside.

use uat_plugin_api::Error;

use crate::words::integer;
use crate::writer::{Token, Writer, text_of};
use crate::{Dialect, is_name};

impl Writer<'_> {
    /// After a `$`. It is `quoted` in double quotes and in a here-document.
    pub fn dollar(&mut self, quoted: bool) -> Result<(), Error> {
        self.skip_continuations();
        if self.at_value() {
            self.out.push_str(r"\$");
            return Ok(());
        }
        self.out.push('$');
        if self.copy("(") {
            if self.copy("(") {
                return self.nested(|writer| writer.arithmetic(['(', ')'], 2, "in `$((…))`"));
            }
            return self.nested(|writer| writer.commands(true).map(drop));
        }
        if self.copy("{") {
            return self.parameter(quoted);
        }
        if !quoted && self.copy("'") {
            return self.dollar_quotes();
        }
        if self.dialect == Dialect::Bash && self.copy("[") {
            return self.nested(|writer| writer.arithmetic(['[', ']'], 1, "in `$[…]`"));
        }
        if self.peek() == Some('[') {
            self.certain = false;
        }
        if !self.copy("$#?!@*-0123456789") {
            let name = self.name();
            let braces = if self.at_value() { ["{", "}"] } else { ["", ""] };
            self.out.extend([braces[0], &name, braces[1]]);
        }
        Ok(())
    }

    fn name(&mut self) -> String {
        let mut name = String::new();
        while let Some(c) = self.peek().filter(|c| is_name(*c)) {
            name.push(c);
            self.take();
            self.skip_continuations();
        }
        name
    }

    /// After `${`.
    fn parameter(&mut self, quoted: bool) -> Result<(), Error> {
        self.copy("#$?!@*-");
        loop {
            let name = self.name();
            self.out.push_str(&name);
            let Some(Token::Value(value)) = self.rest.first() else { break };
            if value.is_empty() || !value.chars().all(is_name) {
                return Err(Error::invalid(
                    "a value that names a variable in `${…}` must be letters, digits and `_`",
                ));
            }
            self.out.push_str(value);
            self.variables.needed_in_place = true;
            self.take();
        }
        if self.copy("}") {
            return Ok(());
        }
        let pattern = self.copy("#%");
        if !pattern {
            self.copy(":");
        }
        let portable = pattern || self.copy("-=?+");
        self.nested(|writer| writer.operand(quoted && !pattern, portable))
    }

    /// After the operator of a `${…}`.
    fn operand(&mut self, quoted: bool, portable: bool) -> Result<(), Error> {
        while !self.copy("}") {
            match self.take() {
                Some(Token::Char('\'')) if !quoted => self.single_quotes(),
                Some(Token::Char('"')) => self.double_quotes()?,
                Some(Token::Char(c)) => self.character(c, quoted)?,
                Some(Token::Value(value)) if portable => self.refer("\"", value, "\""),
                Some(Token::Value(_)) => {
                    return Err(Error::invalid(
                        "in `${…}` a value can follow only the operators of POSIX sh: \
                         `:-`, `:=`, `:?`, `:+`, `#` and `%`",
                    ));
                }
                None => break,
            }
        }
        Ok(())
    }

    /// After the `open` brackets that start an arithmetic expression.
    pub fn arithmetic(
        &mut self,
        [opening, closing]: [char; 2],
        mut open: usize,
        place: &str,
    ) -> Result<(), Error> {
        while open > 0 {
            match self.take() {
                Some(Token::Char(c)) => {
                    open = open + usize::from(c == opening) - usize::from(c == closing);
                    self.character(c, true)?;
                }
                Some(Token::Value(value)) => {
                    let number = integer(value, place)?;
                    let [before, after] = if number < 0 { ["(", ")"] } else { ["", ""] };
                    let digits = number.to_string();
                    if self.variables.can_spare(&digits) {
                        self.out.extend([before, &digits, after]);
                    } else {
                        self.refer(before, &digits, after);
                    }
                }
                None => break,
            }
        }
        Ok(())
    }

    /// After `$'`, which one `sh` reads as a string with escapes and another as `$` and a quote.
    fn dollar_quotes(&mut self) -> Result<(), Error> {
        self.certain = false;
        while !self.copy("'") {
            self.copy("\\");
            match self.take() {
                Some(Token::Char(c)) => self.out.push(c),
                Some(Token::Value(_)) => {
                    return Err(Error::invalid(
                        "a value cannot stand in `$'…'`, which shells read differently; \
                         put it outside these quotes",
                    ));
                }
                None => break,
            }
        }
        Ok(())
    }

    /// After a backtick. The shell removes one level of escapes, then reads the text as commands.
    pub fn backticks(&mut self, quoted: bool) -> Result<(), Error> {
        self.certain = false;
        let start = self.rest;
        let mut inner = Vec::new();
        let mut closed = false;
        while let Some(token) = self.take() {
            match (token, self.peek()) {
                (Token::Char('`'), _) => {
                    closed = true;
                    break;
                }
                (Token::Char('\\'), Some('$' | '`' | '\\')) => inner.extend(self.take()),
                (Token::Char('\\'), Some('"')) if quoted => inner.extend(self.take()),
                _ => inner.push(token),
            }
        }
        self.out.push('`');
        if inner.iter().all(|token| matches!(token, Token::Char(_))) {
            self.out.push_str(&text_of(&start[..start.len() - self.rest.len()]));
            return Ok(());
        }
        let commands = self.apart(&inner, |writer| writer.commands(false).map(drop))?;
        self.out.push_str(&commands.replace('\\', r"\\").replace('`', r"\`"));
        self.out.extend(closed.then_some('`'));
        Ok(())
    }
}
