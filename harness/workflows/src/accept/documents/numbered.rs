//! Reads requirements that are numbered as Kiro does it: `### Requirement 1` over a numbered list of
//! criteria, which become `REQ-1.1`, `REQ-1.2` and so on.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::line::{Defined, Form};
use super::outline::{self, Block, Shape};

/// Adds to what each block defines. A block with an id of its own keeps that.
pub fn add(markdown: &str, blocks: &[Block], defined: &mut [Vec<Defined>]) {
    for (at, block) in blocks.iter().enumerate() {
        let Some(requirement) = heading(block) else { continue };
        if !defined[at].is_empty() {
            continue;
        }
        let section = outline::under(blocks, at);
        // A heading over requirements with ids only groups them.
        let is_group = defined[section.clone()].iter().flatten().any(|it| it.form == Form::Opening);
        let own: Vec<_> = section.take_while(|it| heading(&blocks[*it]).is_none()).collect();
        let mut last = 0_u64;
        let criteria = criteria(blocks, &own);
        for item in own {
            let written = number(markdown, &blocks[item]);
            // They may go on under another heading, such as "Error handling".
            let goes_on =
                || last > 0 && (written == Some(last + 1) || blocks[item].text().contains("SHALL"));
            if !criteria.contains(&item) && !goes_on() {
                continue;
            }
            let Some(written) = written else {
                if defined[item].is_empty() {
                    defined[item] = numbered_in_full(&blocks[item], &requirement.id);
                }
                continue;
            };
            // Markdown lets every item be "1.", and a second list begins again.
            last = written.max(last + 1);
            if defined[item].is_empty() {
                let id = format!("{}.{last}", requirement.id);
                defined[item].push(Defined::new(id, &blocks[item].text(), Form::Opening));
            }
        }
        if !is_group {
            defined[at].push(requirement);
        }
    }
}

fn heading(block: &Block) -> Option<Defined> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?xi) ^ [^\p{L}]* (?<kind> (?<non> non [-\s]? )? functional \s+ )?
            (?: requirement | requisito | requerimiento | exigence | anforderung | 要件 | 需求 | 요구사항 )
            \s* \#? (?<number> [0-9]+ [a-z]? (?: \.[0-9]+ )* ) (?<title> .* )";
        Regex::new(pattern).expect("the pattern is valid")
    });
    if !block.is_heading() {
        return None;
    }
    let text = block.text();
    let found = HEADING.captures(&text)?;
    let prefix = match (found.name("kind"), found.name("non")) {
        (None, _) => "REQ",
        (Some(_), None) => "FR",
        (Some(_), Some(_)) => "NFR",
    };
    Some(Defined::new(format!("{prefix}-{}", &found["number"]), &found["title"], Form::Opening))
}

/// Those of a requirement's blocks that are under a heading for its criteria, or else all of them.
fn criteria(blocks: &[Block], own: &[usize]) -> HashSet<usize> {
    let names_them = |it: &Block| it.is_heading() && it.text().to_lowercase().contains("criteri");
    let headings = own.iter().filter(|at| names_them(&blocks[**at]));
    let sections: Vec<_> = headings.map(|at| outline::under(blocks, *at)).collect();
    let is_under = |at: &usize| sections.is_empty() || sections.iter().any(|it| it.contains(at));
    own.iter().copied().filter(is_under).collect()
}

/// The number that an item of an outer list is written with.
fn number(markdown: &str, block: &Block) -> Option<u64> {
    if block.shape != Shape::Item(1) {
        return None;
    }
    outline::visible(&markdown[block.range.clone()])
        .trim_start()
        .split(['.', ')'])
        .next()?
        .parse()
        .ok()
}

/// The criteria of a block whose lines begin with their requirement's number too: `2.1 WHEN …`.
fn numbered_in_full(block: &Block, requirement: &str) -> Vec<Defined> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*([0-9.]+)\.([0-9]+)[.:)]?\s(.*)").expect("the pattern is valid")
    });
    let own = requirement.split_once('-').map(|(_, number)| number);
    let mut criteria = Vec::<Defined>::new();
    for line in &block.parts {
        if let Some(found) = NUMBER.captures(line).filter(|it| own == Some(&it[1])) {
            let id = format!("{requirement}.{}", &found[2]);
            criteria.push(Defined::new(id, &found[3], Form::Opening));
        } else if let Some(last) = criteria.last_mut() {
            last.text = outline::words(&format!("{} {line}", last.text));
        }
    }
    criteria
}
