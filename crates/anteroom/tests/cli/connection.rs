//! How commands find their server and token.

use anteroom_testkit::Server;

use crate::{
    peers::{Peer, answer},
    rig::{BINARY, Ran, Rig, Running, words},
};

fn run_with(rig: &Rig, line: &str, variables: &[(&str, &str)]) -> Ran {
    Running::start(rig.command(&words(line)).envs(variables.iter().copied())).wait()
}

#[test]
fn the_local_admin_token_goes_only_to_the_address_beside_it() {
    let rig = Rig::new();
    let other = Peer::start(|_, _| answer("200 OK", "{}"));
    run_with(&rig, "queue list", &[("ANTEROOM_URL", &other.url)]).fails(4, "goes only to");
    rig.run(&format!("api GET {}/v1/queues", other.url)).fails(3, "no_route");
    assert!(other.requests().is_empty());
    rig.run(&format!("queue list --url {}/", rig.server.url())).ok();
}

#[test]
fn a_server_without_a_token_file_needs_the_token_in_the_environment() {
    let rig = Rig::on(Server::start(BINARY, &[]));
    rig.run("queue list").fails(4, "ANTEROOM_TOKEN");
    run_with(&rig, "queue list", &[("ANTEROOM_TOKEN", "wrong")]).fails(4, "unauthorized");
    run_with(&rig, "queue list", &[("ANTEROOM_TOKEN", &rig.server.admin_token())]).ok();
    run_with(&rig, "queue list", &[("ANTEROOM_ADMIN_TOKEN", &rig.server.admin_token())]).ok();
}

#[test]
fn loopback_needs_no_certificates_and_passes_by_any_proxy() {
    let rig = Rig::new();
    let proxy = Peer::start(|_, _| answer("502 Bad Gateway", ""));
    let variables =
        [("http_proxy", &*proxy.url), ("ALL_PROXY", &proxy.url), ("SSL_CERT_FILE", "none"), ("SSL_CERT_DIR", "none")];
    run_with(&rig, "queue list", &variables).ok();
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_server_that_is_not_running_is_named_as_the_cause() {
    let mut rig = Rig::new();
    rig.server.terminate();
    rig.run("queue list --retry-for 0").fails(6, "anteroom serve");
    rig.run("queue list --url localhost:1 --retry-for 0").fails(4, "set ANTEROOM_TOKEN");
}

#[test]
fn a_token_and_a_namespace_decide_what_a_command_sees() {
    let rig = Rig::new();
    rig.run("namespace create shop").ok();
    let token = rig.run("--namespace shop token create --user ada --grant queues/mail:put").ok();
    let as_ada = [("ANTEROOM_URL", rig.server.url()), ("ANTEROOM_TOKEN", &token)];
    let id = run_with(&rig, "job put mail 1", &as_ada).ok();
    run_with(&rig, "job put other 1", &as_ada).fails(4, "forbidden");
    rig.run(&format!("job get {id}")).fails(3, "not_found");
    assert_eq!(
        run_with(&rig, &format!("job get {id} --json"), &[("ANTEROOM_NAMESPACE", "shop")]).json()["user"],
        "ada"
    );

    let listed = rig.run("token list --namespace shop").ok();
    assert!(listed.contains("\tada\tqueues/mail:put") && !listed.contains(&token), "{listed}");
    rig.run(&format!("token revoke --namespace shop {}", words(&listed)[0])).ok();
    run_with(&rig, "job put mail 1", &as_ada).fails(4, "unauthorized");
    rig.run("namespace delete shop").ok();
    assert_eq!(rig.run("namespace list --json").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_command_that_talks_to_no_server_neither_lists_nor_takes_the_options_for_that() {
    let rig = Rig::new();
    for command in ["serve", "demo", "doctor", "verify", "compact", "restore backup", "completions bash"] {
        assert!(!rig.run(&format!("{command} --help")).ok().contains("--url"), "{command}");
        rig.run(&format!("--namespace shop {command}")).fails(2, "--namespace is for commands that talk to a server");
    }
}
