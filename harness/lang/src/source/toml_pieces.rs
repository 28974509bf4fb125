//! Parses a long TOML file in pieces, side by side.
//!
//! The parser holds about twenty times the size of its input while it works, and a long recipe is
//! little but `[[steps]]` or `[[stories]]`, each of which reads the same wherever it stands.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::thread;

use memchr::memmem;

use super::toml::parse_range;
use super::{Kind, Node, Reporter, Source};

/// Small enough for the parser's work to stay in the processor's cache.
pub(super) const PIECE_BYTES: usize = 32 * 1024;

/// The tree that the whole file gives. Nothing if the file is short, has an error, or has pieces
/// that do not stand by themselves: then it has to be parsed whole.
pub(super) fn parse(source: &Arc<Source>, piece_bytes: usize) -> Option<Node> {
    let ranges = cut(&source.text, piece_bytes);
    if ranges.len() < 2 {
        return None;
    }
    // A cut within a string or a list leaves that unclosed, which is an error.
    let parse_piece = |range: &Range<usize>| {
        let mut reporter = Reporter::new(source);
        let tree = parse_range(range.clone(), &mut reporter);
        if reporter.has_errors() { None } else { tree }
    };
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let shares: Vec<Option<Vec<Node>>> = thread::scope(|scope| {
        let spawn = |share: &[Range<usize>]| {
            let share = share.to_vec();
            thread::Builder::new()
                .spawn_scoped(scope, move || share.iter().map(parse_piece).collect())
        };
        let threads: Vec<_> = ranges.chunks(ranges.len().div_ceil(threads)).map(spawn).collect();
        threads.into_iter().map(|thread| thread.ok()?.join().ok()?).collect()
    });
    let mut pieces = shares.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten();
    let mut root = pieces.next()?;
    pieces.try_for_each(|piece| append(&mut root, piece, &source.text))?;
    Some(root)
}

/// Pieces of at least `bytes`, each but the first opening with a line such as `[[steps]]`.
fn cut(text: &str, bytes: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for at in memmem::find_iter(text.as_bytes(), b"\n[[").map(|newline| newline + 1) {
        let rest = || text[at + 2..].trim_start_matches(|it: char| it.is_ascii_alphabetic());
        if at - start >= bytes && rest().starts_with("]]") {
            ranges.push(start..at);
            start = at;
        }
    }
    ranges.push(start..text.len());
    ranges
}

/// Adds a piece that holds only arrays of tables, which `root` has as such or not at all.
fn append(root: &mut Node, piece: Node, text: &str) -> Option<()> {
    let has_headers = |node: &Node| {
        text[node.span.start as usize..].starts_with("[[")
            && node.items().first().is_some_and(|first| matches!(first.kind, Kind::Table(_)))
    };
    let (Kind::Table(entries), Kind::Table(added)) = (&mut root.kind, piece.kind) else {
        return None;
    };
    for (key, node) in added {
        let earlier = entries.iter().position(|(name, _)| name.value == key.value);
        if !has_headers(&node) || earlier.is_some_and(|at| !has_headers(&entries[at].1)) {
            return None;
        }
        match (earlier.map(|at| &mut entries[at].1.kind), node) {
            (Some(Kind::List(items)), Node { kind: Kind::List(more), .. }) => items.extend(more),
            (_, node) => entries.push((key, node)),
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;

    /// The tree with its spans, from the smallest pieces and from the whole.
    fn both_ways(text: &str) -> (Option<String>, Option<String>) {
        let source = Source::new(Path::new("a.toml"), "a.toml", text.to_owned());
        let mut reporter = Reporter::new(&source);
        let whole = parse_range(0..text.len(), &mut reporter);
        let whole = if reporter.has_errors() { None } else { whole };
        let show = |tree: Node| format!("{tree:?}");
        (parse(&source, 1).map(show), whole.map(show))
    }

    #[test]
    fn steps_and_stories_read_the_same_in_pieces() {
        let (pieces, whole) = both_ways(
            "id = 'é'\n[[steps]]\nid = 1\n[[steps.verify]]\nx = [1]\n[[stories]]\n[[steps]]\nid = 2",
        );
        assert!(pieces.is_some());
        assert_eq!(pieces, whole);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn pieces_never_give_another_tree_than_the_whole(lines in prop::collection::vec(
            prop::sample::select(&[
                "[[a]]", "[[a]]", "[[b]]", "[[a.c]]", "[[b.c]]", "[a]", "[a.c]", "[b]", "[d]",
                "x = 1", "c.x = 1", "a = []", "a = [{}]", "a = [[{}]]", "x = '''", "'''",
                "y = [", "[[true]]", "]", "x = nan",
            ][..]),
            0..7,
        )) {
            let (pieces, whole) = both_ways(&lines.join("\n"));
            prop_assert!(pieces.is_none() || pieces == whole);
        }
    }
}
