//! A path with parameters, as in `/books/{id}.json`, and the paths that fit it.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

#[derive(Debug)]
pub(crate) struct Route(Vec<Vec<Piece>>);

#[derive(Debug)]
enum Piece {
    Text(String),
    Parameter(String),
}

/// Each parameter's name, the number of its segment from 0, and its decoded value.
pub(crate) type Values<'r> = Vec<(&'r str, usize, String)>;

impl Route {
    pub fn new(path: &str) -> Self {
        Self(path.split('/').skip(1).map(pieces).collect())
    }

    /// Lower for the route that is to be tried first: from the left, text comes before a parameter.
    pub fn rank(&self) -> Vec<u8> {
        let rank = |segment: &Vec<Piece>| match segment[..] {
            [] | [Piece::Text(_)] => 0,
            [Piece::Parameter(_)] => 2,
            _ => 1,
        };
        self.0.iter().map(rank).collect()
    }

    /// The last segment that is all text. Every path that fits has it.
    pub fn landmark(&self) -> Option<&str> {
        self.0.iter().rev().find_map(|segment| match &segment[..] {
            [Piece::Text(text)] => Some(text.as_str()),
            _ => None,
        })
    }

    /// The parameters of a percent-encoded path that fits.
    pub fn fit(&self, path: &str) -> Option<Values<'_>> {
        let mut segments = path.split('/').skip(1);
        let mut values = Vec::new();
        for (at, pieces) in self.0.iter().enumerate() {
            let segment = decoded(segments.next()?);
            fit(pieces, &segment, at, &mut values)?;
        }
        segments.next().is_none().then_some(values)
    }
}

pub(crate) fn decoded(segment: &str) -> Cow<'_, str> {
    if segment.bytes().any(|it| it == b'%') {
        percent_decode_str(segment).decode_utf8_lossy()
    } else {
        segment.into()
    }
}

fn pieces(mut segment: &str) -> Vec<Piece> {
    let text = |it: &str| Piece::Text(decoded(it).into());
    let mut pieces = Vec::new();
    while let Some((before, rest)) = segment.split_once('{')
        && let Some((name, after)) = rest.split_once('}')
    {
        pieces.extend((!before.is_empty()).then(|| text(before)));
        pieces.push(Piece::Parameter(name.to_owned()));
        segment = after;
    }
    pieces.extend((!segment.is_empty()).then(|| text(segment)));
    pieces
}

/// From the right, so that in `{name}.{format}` the name may have dots. No value is empty.
fn fit<'r>(pieces: &'r [Piece], mut rest: &str, at: usize, values: &mut Values<'r>) -> Option<()> {
    for (number, piece) in pieces.iter().enumerate().rev() {
        match piece {
            Piece::Text(text) => rest = rest.strip_suffix(text.as_str())?,
            Piece::Parameter(name) => {
                let last = rest.char_indices().next_back()?.0;
                let start = match &pieces[..number] {
                    [] => 0,
                    [Piece::Text(opening)] => {
                        rest[..last].starts_with(opening).then_some(opening.len())?
                    }
                    [.., Piece::Text(text)] => rest[..last].rfind(text)? + text.len(),
                    [.., Piece::Parameter(_)] => last,
                };
                values.push((name, at, rest[start..].to_owned()));
                rest = &rest[..start];
            }
        }
    }
    rest.is_empty().then_some(())
}
