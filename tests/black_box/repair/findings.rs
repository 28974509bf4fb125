//! A recipe that `uat chaos` wrote serves as a case's red test.

use super::rig::Rig;

/// Chaos finds this flaw of its test app, and the agent copies the recipe.
fn copying(flaws: &str, finding: &str) -> Rig {
    let app = "[app]\nstart = 'exec python3 -S app.py'\nenv = { PORT = '{{port}}' }\nready_timeout = '2m'";
    let search = "id = 'search'\ntitle = 'Search'\n[[steps]]\nid = 'a'\ntitle = 'A'\n\
                  scenario = { kind = 'http', text = 'GET /search?q=a' }";
    let rig = Rig::new(app)
        .cases(&["finding"])
        .file("app.py", include_str!("../chaos/app.py"))
        .file("FLAWS", flaws)
        .file(".gitignore", "requests.log")
        .file("recipes/search.toml", search)
        .on("green-UAT-001", ": >FLAWS")
        .committed();
    let recipe = rig.repo.uat(&["chaos"]).exits(1).read(&format!("findings/{finding}.toml"));
    rig.prepared("finding", &recipe)
}

#[test]
fn half_a_fix_of_a_finding_is_sent_back() {
    let rig =
        copying("long nul", "server-error-get-search-q").on("green-UAT-001.1", "echo nul >FLAWS");
    rig.run(&[]).exits(0).says("the test still fails").says("1 bug found, 1 fixed");
}

#[test]
fn a_finding_with_no_answer_to_judge_is_a_bug_and_not_a_broken_test() {
    copying("drop", "dropped-connection-get-search-q")
        .run(&[])
        .exits(0)
        .says("1 bug found, 1 fixed");
}

#[test]
fn a_finding_that_passes_is_too_shallow_to_show_that_a_case_works() {
    let rig = copying("nul", "server-error-get-search-q").file("FLAWS", "").committed();
    rig.run(&["--max", "1"]).exits(1).says("the test is shallow");
}
