//! Every link to a file of the checkout, and to a heading in it, resolves.

use std::collections::HashSet;

use pulldown_cmark::{Event, Tag, TagEnd};
use uat_tests::workspace;

use super::page::Page;

/// The anchors that GitHub gives the page's headings.
fn anchors(page: &Page) -> HashSet<String> {
    let mut anchors = HashSet::new();
    let mut heading = String::new();
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut slug = heading.to_lowercase().replace(' ', "-");
                slug.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
                let (mut anchor, mut repeats) = (slug.clone(), 0);
                while !anchors.insert(anchor) {
                    repeats += 1;
                    anchor = format!("{slug}-{repeats}");
                }
            }
            _ => {}
        }
    }
    anchors
}

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let own = workspace().join(&page.path);
    let target = if file.is_empty() { own } else { own.parent().unwrap().join(file) };
    target.exists()
        && (anchor.is_empty() || anchors(&Page::read(target.to_str().unwrap())).contains(anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in Page::all() {
        for (event, range) in page.events().into_offset_iter() {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                count += 1;
                if !resolves(&page, &dest_url) {
                    broken.push(format!("{}: {dest_url}", page.place(range.start)));
                }
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
    assert!(count >= 200, "only {count} links were found");
}

#[test]
fn a_missing_file_or_heading_does_not_resolve() {
    let page = Page::read("docs/ci.md");
    assert!(resolves(&page, "#ci") && resolves(&page, "../README.md#uat"));
    for link in ["#nowhere", "nowhere.md", "../README.md#nowhere"] {
        assert!(!resolves(&page, link), "{link}");
    }
}
