//! Reads a long TOML recipe in pieces, side by side.
//!
//! The TOML parser holds about twenty times the size of its input, and the tree five times. A long
//! recipe is little but `[[steps]]` or `[[stories]]`, each of which reads the same wherever it
//! stands. So each piece becomes cases before the next is parsed. If a piece has an error, or does
//! not stand by itself, the file is read whole.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::thread;

use memchr::memmem;

use super::case::{Cases, Maker};
use super::file::CasesFile;
use super::{Format, Inputs, Surroundings};
use crate::source::{self, Kind, Node, Reporter};

/// Small enough for the parser's work to stay in the processor's cache.
pub(super) const PIECE_BYTES: usize = 32 * 1024;
/// As much as the main thread has, where a short file is read.
const STACK_BYTES: usize = 8 << 20;

const LISTS: [&str; 2] = ["steps", "stories"];

/// Pieces of at least `bytes`, each but the first opening with `[[steps]]` or `[[stories]]`.
pub(super) fn cut(text: &str, bytes: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for at in memmem::find_iter(text.as_bytes(), b"\n[[").map(|newline| newline + 1) {
        let opens = |list| text[at + 2..].strip_prefix(list).is_some_and(|it| it.starts_with("]]"));
        if at - start >= bytes && LISTS.into_iter().any(opens) {
            ranges.push(start..at);
            start = at;
        }
    }
    ranges.push(start..text.len());
    ranges
}

/// A piece's tree, if other pieces could add to its lists of cases.
pub(super) fn parse(range: Range<usize>, reporter: &mut Reporter) -> Option<Node> {
    // A cut within a string or a list leaves that unclosed, which is an error.
    let tree = source::parse_toml_range(range, reporter)?;
    let has_headers = |node: &Node| {
        reporter.source.text[node.span.start as usize..].starts_with("[[")
            && node.items().first().is_some_and(|first| matches!(first.kind, Kind::Table(_)))
    };
    LISTS.into_iter().filter_map(|list| tree.get(list)).all(has_headers).then_some(tree)
}

/// Adds the cases of the pieces after the first. Nothing if the file has to be read whole.
pub(super) fn add_cases(ranges: &[Range<usize>], to: &mut Maker) -> Option<()> {
    if ranges.is_empty() {
        return Some(());
    }
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let around = to.around;
    let shares: Vec<_> = thread::scope(|scope| {
        let spawn = |share| {
            let (inputs, reporter) = (to.inputs.clone(), Reporter::new(&to.reporter.source));
            let thread = thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || read_share(share, around, inputs, reporter))
        };
        let threads: Vec<_> = ranges.chunks(ranges.len().div_ceil(threads)).map(spawn).collect();
        threads.into_iter().map(|thread| thread.ok()?.join().ok()?).collect()
    });
    for share in shares {
        let (cases, inputs, reporter) = share?;
        to.cases.append(cases);
        to.inputs.append(inputs);
        to.reporter.append(reporter.finish());
    }
    Some(())
}

fn read_share(
    ranges: &[Range<usize>],
    around: Surroundings,
    mut inputs: Inputs,
    mut reporter: Reporter,
) -> Option<(Cases, Inputs, Reporter)> {
    let mut maker = Maker::new(around, Format::Native, &mut inputs, &mut reporter);
    for range in ranges {
        let tree = parse(range.clone(), maker.reporter)?;
        let CasesFile { steps, stories } = source::deserialize(&tree, maker.reporter)?;
        maker.add(steps, stories);
        if maker.reporter.has_errors() {
            return None;
        }
    }
    Some((maker.cases, inputs, reporter))
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::super::load::{load_in_pieces, load_whole};
    use crate::source::{Diagnostics, Source};

    /// The recipe with its places, from the smallest pieces and from the whole.
    fn both_ways(cases: &str) -> (Option<String>, Option<String>) {
        let text =
            format!("id = 'é'\ntitle = 'É'\nflows.f = {{ kind = 'k', text = 't' }}\n{cases}");
        let source = Source::new(Path::new("a.toml"), "a.toml", text);
        let (root, flows, mut found) = (Path::new(""), Arc::default(), Diagnostics::default());
        let whole = load_whole(&source, root, &flows, &mut found).filter(|_| !found.has_errors());
        let pieces = load_in_pieces(&source, root, &flows, 1, &mut found);
        let show = |recipe| format!("{recipe:?}");
        (pieces.map(show), whole.map(show))
    }

    const STEP: &str = "[[steps]]\nid = 'a'\ntitle = 'A'";
    const STORY: &str = "[[stories]]\nid = 'b'\ntext = 'B'";
    const VERIFY: &str = "[[steps.verify]]\nuse = 'f'";

    #[test]
    fn steps_and_stories_read_the_same_in_pieces() {
        let witness = "witnesses = [{ id = 'w', reads = 'b' }]";
        let (pieces, whole) = both_ways(&[witness, STEP, VERIFY, STORY, STEP].join("\n"));
        assert!(pieces.is_some());
        assert_eq!(pieces, whole);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn pieces_never_give_another_recipe_than_the_whole(lines in prop::collection::vec(
            prop::sample::select(&[
                STEP, STEP, STEP, STORY, STORY, VERIFY, "[steps]", "[steps.vars]", "[vars]",
                "[[setup]]\nuse = 'f'", "x = 1", "steps = []", "steps = [{ id = 'c', title = 'C' }]",
                "known_bug = '''", "'''", "tags = [", "]",
            ][..]),
            0..7,
        )) {
            let (pieces, whole) = both_ways(&lines.join("\n"));
            prop_assert!(pieces.is_none() || pieces == whole);
        }
    }
}
