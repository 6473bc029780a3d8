//! The route that proxies ask.

use super::*;

const CHECK: &str = "/v1/pools/lab/resources/scope/check";

#[test]
fn a_pass_finds_its_own_namespace_survives_a_kill_and_is_good_for_nothing_else() {
    let mut server = serve_lab(json!({}));
    server.admin().put("/v1/namespaces/physics", json!({})).expect(201);
    let physics = server.admin().with_header("Anteroom-Namespace", "physics");
    make_lab(&physics, json!({}));
    let hold = physics.post("/v1/pools/lab/tickets", json!({})).expect(201);
    let pass = text(&hold["pass"]);
    server.restart();

    let holder = server.anonymous().with_token(pass);
    for reply in [
        holder.get(CHECK),
        holder.send("HEAD", &format!("{CHECK}?active=true"), ""),
        server.anonymous().get(&format!("{CHECK}?token={pass}")),
    ] {
        assert_eq!((reply.status, reply.header("cache-control")), (204, Some("no-store")), "{reply}");
    }
    holder.get(&path_of(&hold)).problem(401, "unauthorized");
    server.admin().with_header("Anteroom-Namespace", "physics").delete(&path_of(&hold)).expect(200);
    holder.get(CHECK).problem(403, "not_holding");
    assert!(!server.log().contains(pass));
}

#[test]
fn whatever_else_is_sent_the_answer_is_403_and_tells_nothing() {
    let server = serve_lab(json!({}));
    let token = server.admin().issue("ada", &["pools/lab:join"]);
    let ada = server.anonymous().with_token(text(&token["token"]));
    let hold = ada.post("/v1/pools/lab/tickets", json!({})).expect(201);
    let pass = text(&hold["pass"]);
    let (holder, refusal) = (ada.with_token(pass), server.anonymous().get(CHECK).problem(403, "not_holding"));

    let without_secret = format!("{}0", &pass[..=pass.rfind('.').unwrap()]);
    let elsewhere = pass.replacen("pass.ZGVmYXVsdA.", "pass.bm93aGVyZQ.", 1);
    for other in ["", "pass", &without_secret, &elsewhere, text(&token["token"]), &server.admin_token()] {
        assert_eq!(ada.with_token(other).get(CHECK).expect(403), refusal, "{other}");
    }
    for path in [CHECK.replace("lab", "nowhere"), CHECK.replace("scope", "nothing")] {
        assert_eq!(holder.get(&path).expect(403), refusal);
    }
    for name in ["%E9", "", "a/b"] {
        holder.get(&CHECK.replace("scope", name)).problem(403, "not_holding");
    }
    for (path, field) in [(format!("{CHECK}?active=maybe"), "active"), (CHECK.replace("scope", "a%00b"), "name")] {
        assert_eq!(holder.get(&path).problem(403, "not_holding")["field"], field);
    }
}

#[test]
fn a_resource_may_be_named_check() {
    let server = serve_lab(json!({"resources": [{"name": "check"}]}));
    assert_eq!(server.admin().get("/v1/pools/lab/resources/check").expect(200)["state"], "free");
}
