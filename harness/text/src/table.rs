//! Tables for a terminal, aligned by the width at which their text is displayed.

use unicode_width::UnicodeWidthStr;

use crate::{style, text};

const GAP: usize = 2;

/// A line for each row, with no newline after the last. Each cell is made safe to show.
pub fn aligned<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    aligned_within(rows, usize::MAX)
}

/// [`aligned`], but a cell wider than `widest` shifts the rest of its own row and no other.
pub fn aligned_within<const N: usize>(
    rows: impl IntoIterator<Item = [String; N]>,
    widest: usize,
) -> String {
    let clean = |row: [String; N]| row.map(|cell| text::one_line(&cell).into_owned());
    let rows: Vec<_> = rows.into_iter().map(clean).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].width());
        widths.filter(|width| *width <= widest).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line.extend([cell.as_str(), &" ".repeat(width.saturating_sub(cell.width()) + GAP)]);
        }
        style::plain(line.trim_end()).into_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(rows: &[[&str; 2]]) -> Vec<[String; 2]> {
        rows.iter().map(|row| row.map(str::to_owned)).collect()
    }

    #[test]
    fn wide_and_combining_characters_keep_the_columns_straight() {
        let table = aligned(rows(&[["注文", "a"], ["e\u{301}", "b"], ["abc", ""]]));
        assert_eq!(table, "注文  a\ne\u{301}     b\nabc");
    }

    #[test]
    fn a_cell_is_measured_after_it_is_cleaned() {
        assert_eq!(aligned(rows(&[["\x1b[31ma\nb", "c"], ["d", "e"]])), "a b  c\nd    e");
    }

    #[test]
    fn an_overlong_cell_does_not_widen_the_other_rows() {
        let table = aligned_within(rows(&[["a", "1"], ["bb", "2"], ["ccccc", "3"]]), 4);
        assert_eq!(table, "a   1\nbb  2\nccccc  3");
    }
}
