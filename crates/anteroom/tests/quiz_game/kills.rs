//! Games go on while both instances and the server are killed.

use std::{thread, time::Duration};

use anteroom_testkit::{count, until};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use crate::site::{Site, game, history};

#[test]
#[ignore = "needs Python"]
fn amid_random_kills_each_game_starts_once_and_finishes_once_and_the_partner_sees_one_id_for_it() {
    let (mut site, mut rng) = (Site::start(), StdRng::seed_from_u64(4));
    let (mut by_hand, mut all) = (Vec::new(), Vec::new());
    for _ in 0..count(12, 60) {
        for kind in ["tower", "arena"] {
            let id = site.create(game(kind, rng.random_range(0..2), 4));
            site.press(rng.random_range(0..2), id, "publish");
            all.push(id);
        }
        thread::sleep(Duration::from_millis(rng.random_range(0..400)));

        // Each bit is a process, so any of them die together.
        let victims = rng.random_range(1..8);
        if victims & 4 != 0 {
            site.server.kill();
            // This one is in the database alone when its instance dies.
            let id = site.create(game("tower", 0, 3600));
            assert_eq!(site.press(0, id, "publish")["state"], "publishing");
            by_hand.push(id);
            all.push(id);
        }
        let instances: Vec<usize> = (0..2).filter(|number| victims >> number & 1 != 0).collect();
        instances.iter().for_each(|number| site.instances[*number].kill());
        if victims & 4 != 0 {
            site.server.restart();
        }
        for number in instances {
            site.instances[number] = site.instance(number);
        }
        for game in site.games().iter().filter(|game| game["state"] == "running") {
            if let Some(id) = by_hand.iter().find(|id| game["id"] == **id) {
                site.press(1, *id, "finish");
            }
        }
    }
    assert!(!by_hand.is_empty());
    until("the rest have started", || site.games().iter().all(|game| history(game).contains("started")));
    by_hand.iter().for_each(|id| drop(site.press(0, *id, "finish")));
    until("the partner has been told", || site.games().iter().all(|game| game["notice"]["state"] == "done"));

    for game in site.games() {
        assert_eq!(history(&game).replace("cut short, ", ""), "published, started, finished", "{game}");
    }
    assert_eq!(site.notices(), all);
    let counts = |queue| site.server.admin().get(&format!("/v1/queues/{queue}")).expect(200)["counts"].take();
    assert_eq!((&counts("quiz-steps")["dead"], &counts("quiz-notices")["done"]), (&json!(0), &json!(all.len())));
}
