//! Whatever was not synced is gone.

use anteroom_testkit::Ext4;

use super::{syncs::fail_syncs, *};

const CUTS_PER_DISK: usize = 25;

#[test]
#[ignore = "needs root and mkfs.ext4"]
fn power_cuts_under_load_lose_nothing_acknowledged() {
    let cuts = count(4, 100);
    for round in 0..cuts.div_ceil(CUTS_PER_DISK) {
        let disk = Ext4::of_mib(256);
        // The folders above it are new too, and so is the token.
        let mut server = launch().data_at(disk.path().join("srv/anteroom/data")).without_admin_token().start();
        let token = server.admin_token();
        let mut load = Load::new(&server.admin(), seed() + round as u64);
        for _ in 0..cuts.min(CUTS_PER_DISK) {
            load.during(&[server.admin()], |rng| {
                dawdle(rng);
                server.kill();
            });
            disk.cut_power();
            server.restart();
            load.check(&server.admin());
        }
        assert_eq!(server.admin_token(), token);
        load.finish(&server);
    }
}

#[test]
#[ignore = "needs root and mkfs.ext4"]
fn a_power_cut_undoes_no_new_namespace_preview_deletion_or_checkpoint() {
    let disk = Ext4::of_mib(256);
    let mut server = launch().data_at(disk.path().join("data")).start();
    let mut cut = |check: &dyn Fn(&Client) -> String| {
        server.kill();
        disk.cut_power();
        server.restart();
        check(&server.admin())
    };
    let tenant = |api: &Client| api.with_header("Anteroom-Namespace", "tenant");
    cut(&|api| api.namespace("tenant").put_job("q", json!(1)));
    let document = cut(&|api| {
        assert_eq!(tenant(api).counts("q")["ready"], 1);
        tenant(api).converted("", files::pdf(&["kept"]))
    });
    cut(&|api| {
        assert!(tenant(api).file(&document, "text").body.contains("kept"));
        // More than the write-ahead log takes before it is copied and starts over.
        (0..20).map(|_| api.put_job("large", string_of(1 << 20))).collect()
    });
    cut(&|api| {
        assert_eq!(api.claim("large", 15).len() + api.claim("large", 15).len(), 20);
        api.delete("/v1/namespaces/tenant").expect(200).to_string()
    });
    cut(&|api| tenant(api).get("/v1/queues").problem(404, "not_found").to_string());
    assert!(!server.data().join("files/ns.tenant").exists());
}

/// Only a power cut shows whether a commit was acknowledged though its sync had failed.
#[test]
#[ignore = "needs root, mkfs.ext4 and strace"]
fn a_power_cut_after_the_disk_has_stopped_syncing_loses_nothing_acknowledged() {
    let disk = Ext4::of_mib(256);
    let mut server = launch().data_at(disk.path().join("data")).start();
    let mut load = Load::new(&server.admin(), seed());
    for round in 0..count(1, 5) {
        let failures = server.log().matches("cannot reload").count();
        fail_syncs(&mut server, &format!("{}+", 30 + 7 * round), &[]);
        load.during(&[server.admin()], |_| {
            until("syncs fail", || server.log().matches("cannot reload").count() > failures);
            server.kill();
        });
        disk.cut_power();
        server.restart_under(&[]);
        load.check(&server.admin());
    }
    load.finish(&server);
}
