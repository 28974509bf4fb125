//! Where a MySQL statement ends, and whether it can be a query.

use uat_plugin_api::Error;

use super::lexer::Token;
use super::{Statement, Value, is_one_of, is_space, is_word};

/// What `CREATE` makes with a body of statements.
const PROGRAMS: [&str; 4] = ["procedure", "function", "trigger", "event"];
/// What else it makes. The name of such a thing may be `event`.
const OTHERS: [&str; 8] =
    ["table", "view", "index", "database", "schema", "user", "role", "sequence"];
/// The words after which a statement of a body begins.
const BEFORE_STATEMENT: [&str; 7] = ["begin", "then", "else", "do", "loop", "repeat", "row"];
/// The blocks that are not counted, since only a `BEGIN` block is expected to hold them.
const INNER_BLOCKS: [&str; 5] = ["case", "loop", "while", "repeat", "for"];

impl Statement {
    /// Refuses what the server would misread.
    pub(super) fn suit_mysql(&self) -> Result<(), Error> {
        if self.opens_with(&["delimiter"]) {
            return Err(Error::invalid(
                "DELIMITER is a command of the mysql client, and is not needed: \
                 end the statement with ; after its END",
            ));
        }
        let is_immediate = self.opens_with(&["execute"])
            && self.words().nth(1).is_some_and(|it| is_one_of(it, &["immediate"]));
        if (is_immediate || self.opens_with(&["prepare"])) && self.has_values() {
            return Err(Error::invalid(
                "a placeholder in PREPARE or EXECUTE IMMEDIATE would become code: store it first \
                 with set @name = {{name}}, and pass it with USING @name",
            ));
        }
        Ok(())
    }

    /// The first word, unless something other than a parenthesis comes before it.
    pub fn leading_word(&self) -> Option<&str> {
        match self.solid_tokens().find(|it| !matches!(it, Token::Symbol('(')))? {
            Token::Word(word) => Some(word),
            _ => None,
        }
    }

    /// Whether it has `INTO OUTFILE` or `INTO DUMPFILE`. The server reads `1into` as two words.
    pub fn writes_file(&self) -> bool {
        self.words().zip(self.words().skip(1)).any(|(first, second)| {
            is_one_of(second, &["outfile", "dumpfile"]) && first.to_lowercase().ends_with("into")
        })
    }

    /// Whether a value's literal has a backslash.
    pub fn has_escaped_values(&self) -> bool {
        let is_escaped = |it: &Token| matches!(it, Token::Value(Value::Text(text)) if text.contains(['\\', '\0']));
        self.tokens.iter().any(is_escaped)
    }

    /// The server shortens the values that it quotes in a message, and no mask would match half a
    /// secret. So what is left of one is taken out.
    pub fn without_cut_values(&self, mut message: String) -> String {
        /// A shorter piece gives nothing away, and may be a word of the message's own.
        const TELLING: usize = 6;
        for token in &self.tokens {
            let Token::Value(value @ Value::Text(text)) = token else { continue };
            let literal = value.literal(self.dialect);
            for whole in [text.as_str(), &literal[1..literal.len() - 1]] {
                let ends = whole.char_indices().map(|(at, _)| at).skip(TELLING);
                let pieces = ends.map(|end| &whole[..end]).take_while(|it| message.contains(it));
                let is_cut = |piece: &&str| {
                    ["'", "..."].iter().any(|it| message.contains(&format!("{piece}{it}")))
                };
                if let Some(piece) = pieces.last().filter(is_cut)
                    && !message.contains(text)
                    && !message.contains(&literal)
                {
                    message = message.replace(piece, "…");
                }
            }
        }
        message
    }

    /// Whether a `BEGIN` or an `IF` of a stored program still lacks its `END`.
    pub(super) fn has_open_block(&self) -> bool {
        if !self.is_program() {
            return false;
        }
        let tokens: Vec<_> = self.solid_tokens().collect();
        let is_among = |token: &Token, words: &[&str]| words.iter().any(|it| is_word(token, it));
        let (mut depth, mut parentheses) = (0, 0);
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (at.checked_sub(1).map(|it| tokens[it]), &tokens[at + 1..]);
            let follows = |marks: &str, words: &[&str]| match before {
                Some(Token::Symbol(c)) => marks.contains(*c),
                other => other.is_some_and(|it| is_among(it, words)),
            };
            match token {
                Token::Symbol('(') => parentheses += 1,
                Token::Symbol(')') => parentheses -= 1,
                // BEGIN and END may be the names of columns and variables too.
                _ if parentheses > 0 => {}
                _ if is_word(token, "begin") => {
                    let is_name = follows(".@,=", &["select", "set", "declare", "by", "where"]);
                    depth += i32::from(!is_name);
                }
                _ if is_word(token, "if") => {
                    depth += i32::from(follows(";:)", &BEFORE_STATEMENT) && !is_call(after));
                }
                _ if is_word(token, "end") && follows(";", &["begin", "atomic"]) => {
                    depth -=
                        i32::from(!after.first().is_some_and(|it| is_among(it, &INNER_BLOCKS)));
                }
                _ => {}
            }
        }
        depth > 0
    }

    fn is_program(&self) -> bool {
        if self.opens_with(&["begin"]) {
            // MariaDB's BEGIN NOT ATOMIC. Any other starts a transaction.
            return self.words().nth(1).is_some_and(|it| is_one_of(it, &["not"]));
        }
        let kind = || self.words().find(|it| is_one_of(it, &PROGRAMS) || is_one_of(it, &OTHERS));
        self.opens_with(&["create", "alter"]) && kind().is_some_and(|it| is_one_of(it, &PROGRAMS))
    }

    pub(super) fn solid_tokens(&self) -> impl Iterator<Item = &Token> {
        self.tokens.iter().filter(|it| !is_space(it))
    }
}

/// Whether the tokens open with a list of several arguments, as after the function `IF`.
fn is_call(tokens: &[&Token]) -> bool {
    let mut depth = 0;
    for token in tokens {
        match token {
            Token::Symbol('(') => depth += 1,
            Token::Symbol(')') => depth -= 1,
            Token::Symbol(',') if depth == 1 => return true,
            _ => {}
        }
        if depth <= 0 {
            break;
        }
    }
    false
}
