//! What the organiser can do, through the site's API and through its page.

use std::{thread, time::Duration};

use anteroom_testkit::{BrowserScript, Script, text, until};
use serde_json::json;

use crate::site::{BINARY, Site, game, history};

#[test]
#[ignore = "needs Python"]
fn publishing_checks_the_game_happens_once_and_follows_the_clock() {
    let site = Site::start();
    let empty = site.create(json!({"title": "Empty", "kind": "arena", "starts_at": "2099-01-01T00:00Z"}));
    let refusal = site.instances[0].api.post(&format!("/api/games/{empty}/publish"), json!({})).expect(422);
    assert!(text(&refusal["detail"]).contains("a question and a player"));
    let backwards = site.create(game("tower", 600, 60));
    site.press(0, backwards, "publish");
    assert!(text(&site.game_when(backwards, "/state", "draft")["problem"]).contains("before `start`"));

    let late = site.create(game("tower", -60, 3600));
    thread::scope(|scope| {
        for instance in [0, 1, 0, 1] {
            let site = &site;
            scope.spawn(move || site.press(instance, late, "publish"));
        }
    });
    assert_eq!(history(&site.game_when(late, "/state", "running")), "published, started");
    for kind in ["tower", "arena"] {
        let over = site.create(game(kind, -60, -30));
        site.press(1, over, "publish");
        assert_eq!(history(&site.game_when(over, "/notice/state", "done")), "published, finished");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_running_game_that_is_withdrawn_edited_and_published_while_the_server_is_away_follows_its_new_times() {
    let mut site = Site::start();
    let id = site.create(game("tower", 0, 3600));
    site.press(0, id, "publish");
    site.game_when(id, "/state", "running");
    let edit = |site: &Site| site.instances[1].api.post(&format!("/api/games/{id}/edit"), game("tower", -1, 7200));
    edit(&site).expect(409);

    site.server.kill();
    site.press(0, id, "withdraw");
    let details = edit(&site).expect(200)["details"].take();
    site.press(1, id, "publish");
    site.server.restart();
    assert_eq!(history(&site.game_when(id, "/state", "running")), "published, started, withdrawn, published, started");
    assert_eq!(site.server.admin().get("/v1/schedules/quiz-game-1").expect(200)["next_at"], details["ends_at"]);
}

#[test]
#[ignore = "needs Python and Chromium"]
fn one_command_starts_the_example_and_its_page_takes_a_game_to_a_dead_letter_and_back() {
    let mut run = Script::start(Script::command("examples/quiz-game/run", BINARY).args(["--ports", "0", "0"]));
    let said = run.lines_until("Open").into_iter().filter(|line| line.starts_with("Instance"));
    let urls: Vec<_> = said.map(|line| line.split_whitespace().nth(2).unwrap().to_owned()).collect();

    BrowserScript::new("tests/quiz_game/page.js", "organise").run(json!(urls));
    run.stop();
}

#[test]
#[ignore = "needs Python"]
fn a_game_with_a_malformed_time_goes_back_to_its_organiser_and_holds_up_no_older_one() {
    let mut site = Site::start();
    let [older, newer] = [(); 2].map(|()| site.create(game("tower", 600, 660)));
    site.instances.clear();
    // No Rust string can hold half a surrogate pair, so this is checked in Python.
    site.run_python(&format!(
        "games.edit({newer}, games.get({newer})['details'] | {{'starts_at': chr(0xd800)}}); \
         games.publish({older}); games.publish({newer}); timers.catch_up(); \
         assert games.get({older})['state'] == 'published'; \
         assert games.get({newer})['state'] == 'draft'; \
         assert games.get({newer})['problem'].startswith('The times are not right')"
    ));
}

#[test]
#[ignore = "needs Python"]
fn a_game_published_in_time_starts_though_the_site_is_down_from_its_put_until_after_its_end() {
    let mut site = Site::start();
    let id = site.create(game("tower", 0, 4));
    site.instances.clear();
    let put = format!("timers.anteroom.call('PUT', '/v1/schedules/quiz-game-{id}', definition(games.get({id})))");
    site.run_python(&format!("games.publish({id}); {put}"));
    let phase = || site.server.admin().get("/v1/schedules/quiz-game-1").expect(200)["phase"].take();
    until("the last step has fired", || phase() == "finish");
    site.instances = vec![site.instance(0)];
    assert_eq!(history(&site.game_when(id, "/state", "finished")), "published, started, finished");
}

#[test]
#[ignore = "needs Python"]
fn a_game_published_in_time_starts_though_the_server_is_away_until_after_its_end() {
    let mut site = Site::start();
    site.server.kill();
    let id = site.create(game("tower", 0, 4));
    site.press(0, id, "publish");
    thread::sleep(Duration::from_millis(4200));
    site.server.restart();
    assert_eq!(history(&site.game_when(id, "/state", "finished")), "published, started, finished");
}
