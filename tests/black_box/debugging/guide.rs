//! `uat guide`.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use uat_tests::{Sandbox, workspace};

#[test]
fn every_page_of_the_manual_is_a_topic_and_is_listed() {
    let sandbox = Sandbox::new();
    let reference = sandbox.uat(&["guide"]).exits(0).stdout;
    let (_, topics) = reference.split_once("\nLearn:").unwrap();
    for folder in ["docs", "docs/verifiers"] {
        let paths = fs::read_dir(workspace().join(folder)).unwrap().map(|it| it.unwrap().path());
        for path in paths.filter(|it| it.extension().is_some_and(|it| it == "md")) {
            let topic = path.file_stem().unwrap().to_str().unwrap();
            assert!(topics.split_whitespace().any(|it| it == topic), "{topic} in {topics}");
            let page = sandbox.uat(&["guide", topic]).exits(0).stdout;
            assert_eq!(page.trim_end(), fs::read_to_string(&path).unwrap().trim_end());
        }
    }
    assert!(reference.lines().count() <= 55, "the reference is longer than a screen");
}

#[test]
fn the_topics_are_grouped_as_in_the_readme() {
    let readme = fs::read_to_string(workspace().join("README.md")).unwrap();
    let (_, contents) = readme.split_once("\n## Documentation").unwrap();
    let link = Regex::new(r"([\w-]+)\.md\)").unwrap();
    let reference = Sandbox::new().uat(&["guide"]).exits(0).stdout.replace("\n ", " ");
    let groups: Vec<_> = contents.split("\n### ").skip(1).collect();
    assert_eq!(groups.len(), 4);
    for group in groups {
        let label = format!("{}:", group.lines().next().unwrap());
        let listed = reference.lines().find_map(|it| it.strip_prefix(&label)).unwrap();
        let linked = link.captures_iter(group).map(|it| it.get(1).unwrap().as_str());
        assert_eq!(listed.split_whitespace().collect::<BTreeSet<_>>(), linked.collect(), "{label}");
    }
}

#[test]
fn a_link_serves_as_a_topic_and_a_near_miss_gets_a_hint() {
    let sandbox = Sandbox::new();
    let page = sandbox.uat(&["guide", "verifiers/http.md#cookies"]).exits(0).stdout;
    assert_eq!(page, sandbox.uat(&["guide", "HTTP"]).stdout);
    sandbox.uat(&["guide", "recipe"]).exits(2).says("did you mean `recipes`?");
}

#[test]
fn the_files_of_the_reference_pass_lint() {
    let sandbox = Sandbox::new().file(".env", "");
    let reference = sandbox.uat(&["guide"]).stdout;
    for block in reference.split("```toml\n# ").skip(1) {
        let (name, text) = block.split("```").next().unwrap().split_once('\n').unwrap();
        sandbox.write(name, text);
    }
    sandbox.uat(&["lint"]).exits(0).says("1 recipe and 1 case: no errors");
}
