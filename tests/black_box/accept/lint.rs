//! `uat lint` on stories, and on a recipe's id.

use uat_tests::Sandbox;

use super::{HOLDS, project, recipe, step, story};

#[test]
fn story_that_names_an_unknown_requirement_is_a_warning() {
    let stories = recipe("stories", &[story(1, HOLDS).replace("FR-001", "FR-01")]);
    let sandbox = project("").file("recipes/stories.toml", &stories);
    let ran = sandbox.uat(&["lint"]).exits(0).says("did you mean `FR-001`?");
    ran.says("warning: US-001 names an unknown requirement `FR-01`").says("stories.toml:6:");
    std::fs::remove_file(sandbox.path("docs/requirements.md")).unwrap();
    assert_eq!(sandbox.uat(&["lint"]).exits(0).stderr, "");
    let misnamed = project("[requirements]\nfile = 'gone.md'");
    misnamed.uat(&["lint"]).exits(0).says("warning: cannot read gone.md");
}

fn with_a_good_and_a_bad_recipe() -> Sandbox {
    project("")
        .file("recipes/a.toml", recipe("good", &[step("s", 1, "", HOLDS)]))
        .file("recipes/b.toml", recipe("bad", &[step("s", 1, "", "{ kind = 'htp', text = 'x' }")]))
}

#[test]
fn recipe_is_named_by_its_id() {
    let sandbox = with_a_good_and_a_bad_recipe();
    sandbox.uat(&["lint", "good"]).exits(0).says("1 recipe and 1 case");
    sandbox.uat(&["lint", "good", "recipes/r.toml"]).exits(0).says("2 recipes");
    sandbox.uat(&["lint", "bad"]).exits(2).says("recipes/b.toml");
    sandbox.uat(&["lint", "goood"]).exits(2).says("did you mean `good`?");
    sandbox.uat(&["lint", "gone.toml"]).exits(2).says("cannot read gone.toml");
}

#[test]
fn path_that_exists_wins_over_an_id() {
    let sandbox = with_a_good_and_a_bad_recipe()
        .file("bad/c.toml", recipe("other", &[step("s", 1, "", HOLDS)]));
    sandbox.uat(&["lint", "bad"]).exits(0).says("1 recipe and 1 case");
}

#[test]
fn id_in_a_file_that_cannot_be_read_shows_that_files_error() {
    let sandbox = project("").file("recipes/c.toml", "id = 'torn'\ntitle = ");
    sandbox.uat(&["lint", "torn"]).exits(2).says("recipes/c.toml:2");
}
