//! `anteroom pool invite`, and the history as CSV.

use anteroom_testkit::text;
use serde_json::json;

use crate::{
    peers::{Peer, answer, forward},
    rig::{Rig, Running, words},
};

fn lab() -> Rig {
    let rig = Rig::new();
    rig.run("pool set 物理 --resource scope --attended true").ok();
    rig
}

#[test]
fn each_link_joins_as_its_own_student_and_can_do_nothing_else() {
    let rig = lab();
    rig.write("class.csv", "\u{feff}Class 3;\r\n;\r\nNAME;student id\r\n李雷;007\r\n;\r\n=1+1;008\r\n");
    let table = rig.run("pool invite 物理 class.csv --public-url https://example.edu/lab/").ok();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["\u{feff}user", "name", "email", "link", "token_id"]);
    assert_eq!([&rows[1][..2], &rows[2][..2]], [["007", "李雷"], ["008", "'=1+1"]]);
    let token = rows[1][3].strip_prefix("https://example.edu/lab/wait/%E7%89%A9%E7%90%86#token=").unwrap();
    let student = rig.server.anonymous().with_token(token);
    assert_eq!(student.post("/v1/pools/%E7%89%A9%E7%90%86/tickets", json!({})).expect(201)["user"], "007");
    assert_eq!(rig.run(&format!("token get {} --json", rows[1][4])).json()["grants"], json!(["pools/物理:join"]));
}

#[test]
fn links_end_after_a_year_or_with_the_token_that_made_them() {
    let rig = lab();
    rig.write("class.csv", "user\nada\n");
    let link_made_by = |token: &str| {
        let mut invite = rig.command(&words("pool invite 物理 class.csv --json"));
        let id = Running::start(invite.env("ANTEROOM_TOKEN", token)).wait().json()[0]["token_id"].take();
        rig.run(&format!("token get {} --json", text(&id))).json()
    };
    let link = link_made_by(&rig.server.admin_token());
    let time = |field: &str| text(&link[field]).parse::<jiff::Timestamp>().unwrap();
    assert_eq!(time("expires_at").duration_since(time("created_at")).as_hours(), 365 * 24);
    let teacher = rig.run("token create --grant admin --expires-in 30d --json").json();
    assert_eq!(link_made_by(text(&teacher["token"]))["expires_at"], teacher["expires_at"]);
}

#[test]
fn a_roster_in_doubt_makes_no_tokens() {
    let rig = lab();
    rig.write("twice.csv", "id,name\n1,Ada\n2,Bo\n1,Cy\n");
    rig.run("pool invite 物理 twice.csv").fails(2, "rows 2 and 4 both have `1`");
    rig.write("gbk.csv", b"\xd1\xa7\xba\xc5,\xd0\xd5\xc3\xfb\n007,\xc0\xee\xc0\xd7\n");
    rig.run("pool invite 物理 gbk.csv").fails(2, "--encoding gbk");
    rig.run("pool invite nowhere gbk.csv --encoding gbk").fails(3, "no pool");
    assert_eq!(text(&rig.run("pool invite 物理 gbk.csv --encoding gbk --dry-run --json").json()[0]["name"]), "李雷");
    assert_eq!(rig.run("token list").ok(), "");
}

#[test]
fn a_run_that_fails_halfway_revokes_what_it_made() {
    let rig = lab();
    rig.write("class.csv", "id\n1\n2\nlast\n");
    let address = rig.server.address().to_owned();
    let full = r#"{"type": "", "title": "", "status": 429, "code": "disk_full", "detail": "the disk is full"}"#;
    let peer = Peer::start(move |_, request| match request.contains("last") {
        true => answer("429 Too Many Requests", full),
        false => forward(&address, request),
    });
    let mut command = rig.command(&words("pool invite 物理 class.csv --retry-for 0"));
    command.env("ANTEROOM_URL", &peer.url).env("ANTEROOM_TOKEN", rig.server.admin_token());
    assert_eq!(Running::start(&mut command).wait().fails(6, "no links were made").stdout, "");
    assert_eq!(rig.run("token list").ok(), "");
}

#[test]
fn the_history_is_printed_as_csv() {
    let rig = lab();
    rig.run("ticket join 物理 --user =1+1").ok();
    let table = rig.run("ticket list 物理 --csv --resource scope").ok();
    assert!(table.starts_with("\u{feff}id,pool,state,user,") && table.contains(",物理,holding,'=1+1,"), "{table}");
}

#[test]
fn a_formula_after_a_semicolon_or_tab_stays_text() {
    let rig = lab();
    rig.run("ticket join 物理 --user x;=1+1;").ok();
    assert!(rig.run("ticket list 物理 --csv").ok().contains(",holding,x;'=1+1;,x;'=1+1;,"));
    rig.write("class.csv", "id,name\n007,x;=1+1\t@y; z-1\n");
    let table = rig.run("pool invite 物理 class.csv --dry-run").ok();
    assert!(table.contains("007,x;'=1+1\t'@y; z-1,"), "{table}");
}
