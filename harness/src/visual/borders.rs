//! Follows each box down from its top edge, to see whether its sides stay in their columns.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::capture::Row;

const TOP_LEFT: &str = "┌┍┎┏╒╓╔╭";
const TOP_RIGHT: &str = "┐┑┒┓╕╖╗╮";
const BOTTOM_LEFT: &str = "└┕┖┗╘╙╚╰";
const DIVIDER_TOP: &str = "┬┭┮┯┰┱┲┳╤╥╦";
const VERTICAL: &str = "│┃║┆┇┊┋╎╏|";
const HORIZONTAL: &str = "─━═┄┅┈┉╌╍";
/// How far a whole row may be pushed aside and still be known as the box's.
const DRIFT: usize = 4;

struct Top {
    row: usize,
    left: usize,
    right: usize,
    dividers: Vec<usize>,
}

/// For each crooked box, the index of the first row that is out of line.
pub fn misaligned(rows: &[Row]) -> BTreeSet<usize> {
    let mut whole_boxes = vec![Vec::new(); rows.len()];
    let tops: Vec<_> = (0..rows.len()).flat_map(|row| tops_in(rows, row)).collect();
    let mut broken = Vec::new();
    for top in &tops {
        match top.follow(rows, |_, _| false) {
            Ok(bottom) => whole_boxes[top.row..=bottom].iter_mut().for_each(|boxes| boxes.push(top)),
            Err(_) => broken.push(top),
        }
    }
    // A dialog may hide part of a side. A box that holds this one hides nothing.
    let hides = |other: &Top, top: &Top, column| {
        let holds = other.row < top.row && other.left <= top.left && top.right <= other.right;
        !holds && other.columns().contains(&column)
    };
    let first_fault = |top: &Top| {
        top.follow(rows, |row, column| whole_boxes[row].iter().any(|other| hides(other, top, column))).err()
    };
    broken.into_iter().filter_map(first_fault).collect()
}

fn tops_in(rows: &[Row], index: usize) -> Vec<Top> {
    let row = &rows[index];
    let is_dash = |column: Option<usize>| column.is_some_and(|column| "-=".contains(row.at(column)));
    let sides_lead_to_an_edge = |column| {
        let mut below = rows[index + 1..].iter().map(|row| row.at(column));
        below.next() == Some('|') && below.find(|glyph| *glyph != '|') == Some('+')
    };
    let (mut tops, mut open) = (Vec::new(), None);
    for &(column, glyph) in &row.glyphs {
        let dashes = (glyph == '+').then(|| (is_dash(column.checked_sub(1)), is_dash(Some(column + 1))));
        if TOP_LEFT.contains(glyph) || dashes == Some((false, true)) {
            open = Some(Top { row: index, left: column, right: column, dividers: Vec::new() });
        } else if TOP_RIGHT.contains(glyph) || dashes == Some((true, false)) {
            // In ASCII a bottom edge looks like a top one.
            let is_top = |top: &Top| glyph != '+' || [top.left, column].into_iter().any(sides_lead_to_an_edge);
            tops.extend(open.take().filter(is_top).map(|top| Top { right: column, ..top }));
        } else if let Some(top) = open.as_mut().filter(|_| DIVIDER_TOP.contains(glyph)) {
            top.dividers.push(column);
        }
    }
    tops
}

impl Top {
    fn columns(&self) -> RangeInclusive<usize> {
        self.left..=self.right
    }

    /// The box's last row, or as an error the first that is out of line.
    fn follow(&self, rows: &[Row], is_hidden: impl Fn(usize, usize) -> bool) -> Result<usize, usize> {
        let mut dividers = self.dividers.clone();
        for (index, row) in rows.iter().enumerate().skip(self.row + 1) {
            // The same top edge again is followed in its turn, or a stack of them would cost its height squared.
            if TOP_LEFT.contains(row.at(self.left)) && TOP_RIGHT.contains(row.at(self.right)) {
                return Ok(index - 1);
            }
            let holds = |column| is_side(row, column) || is_hidden(index, column);
            let mut near_left = self.left.saturating_sub(DRIFT)..=self.left + DRIFT;
            match (holds(self.left), holds(self.right)) {
                (true, true) => {}
                // A heading with corners and no sides.
                (false, false) if !near_left.any(|column| is_side(row, column)) => return Ok(index - 1),
                _ => return Err(index),
            }
            if dividers.iter().any(|column| !holds(*column) && !HORIZONTAL.contains(row.at(*column))) {
                return Err(index);
            }
            dividers.retain(|column| VERTICAL.contains(row.at(*column)) || "┼╋╬╪╫┿╂╇╈".contains(row.at(*column)));
            if BOTTOM_LEFT.contains(row.at(self.left)) || row.at(self.left) == '+' {
                return Ok(index);
            }
        }
        Ok(rows.len() - 1)
    }
}

fn is_side(row: &Row, column: usize) -> bool {
    match row.at(column) {
        '|' | '+' => true,
        line @ '\u{2500}'..='\u{257f}' => !HORIZONTAL.contains(line),
        // Scroll bars and arrows stand in for a side. A run of blocks is a bar that overflowed.
        mark @ ('\u{2580}'..='\u{25ff}' | '←'..='↓') => column == 0 || row.at(column - 1) != mark,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows are separated by `/`.
    fn faults(screen: &str) -> Vec<usize> {
        misaligned(&screen.split('/').map(Row::of).collect::<Vec<_>>()).into_iter().collect()
    }

    #[test]
    fn aligned_drawings_pass() {
        for screen in [
            "┌────┐/│日本│/│👍🏽e\u{301} │/└────┘",
            "┌─┐/│a│/└─┘/╔═════╗/║ b   ║ note/╚═════╝",
            "╭─ Title ─╮/│ ┌─┐ ┌─┐ │/│ │a│ └─┘ │/│ └─┘     │/╰─────────╯",
            "┌─┐┌──┐/│a││b █/└─┘│c ▼/   └──┘",
            "┌─┬─┐/│a│b│/├─┴─┤/│ c │/└───┘",
            "┌────┐/│  ┌─────┐/│  │ ok? │/│  └─────┘/└────┘",
            "src/├── a/│   └── long name/└── b",
            "╭─[a.rs:1]/│ text/╰────",
            "╭────╮/no sides/╰────╯",
            "┌──┐/│ab│",
            "+--+--+/|a |b |/+--+--+/+-+/|c|/+-+/| a | list |/a +- b -+ c",
        ] {
            assert_eq!(faults(screen), [0; 0], "{screen}");
        }
    }

    #[test]
    fn a_box_ends_where_its_top_is_drawn_again() {
        let rows = ["┌─┐", "│a│", "┌─┐", "┌─┐"].map(Row::of);
        assert_eq!(tops_in(&rows, 0)[0].follow(&rows, |_, _| false), Ok(1));
    }

    #[test]
    fn the_first_crooked_row_is_named() {
        for (screen, row) in [
            ("┌────┐/│abcd│/│日本語 │/└────┘", 2),
            ("┌────┐/│abcd│/└───┘", 2),
            ("┌───┐/│abcd│/└────┘", 1),
            ("┌────┐/ │abcd│/└────┘", 1),
            ("┌────┐/│abcd/└────┘", 1),
            ("┌────┐/│██████│/└────┘", 1),
            ("┌───────┐/│ ┌──┐  │/│ │abc│ │/│ └──┘  │/└───────┘", 2),
            ("┌──┬──┐/│a │b │/│abc│d│/└──┴──┘", 2),
            ("┌──┐┌──┐/│ab││cd│/│a││cd│/└──┘└──┘", 2),
            ("+----+/| id |/+----+/| 日本 |/+----+", 3),
        ] {
            assert_eq!(faults(screen), [row], "{screen}");
        }
    }
}
