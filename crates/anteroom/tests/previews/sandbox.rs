use std::{fs, io::ErrorKind, net::TcpListener};

use anteroom_preview::Reach;
use anteroom_testkit::files;

use crate::rig::{Rig, is_red};

#[test]
fn a_converter_reaches_neither_the_data_folder_nor_other_files_nor_the_network() {
    for sandbox in [true, false] {
        let rig = Rig::with(|options| options.sandbox = sandbox);
        let token = rig.folder.path().join("admin-token");
        fs::write(&token, "secret").unwrap();
        let earlier = rig.convert("earlier.pdf", &files::pdf(&["Private"]));
        let can = !sandbox;
        let expected =
            Reach { reads_file: can, writes_file: can, opens_socket: can, signals_server: can, starts_program: can };
        for file in [&*token, &*earlier.pdf] {
            assert_eq!(rig.runtime.block_on(rig.previews.probe(file)).unwrap(), expected);
        }
    }
}

#[test]
fn a_converter_has_low_priority_none_of_our_environment_and_keeps_no_file() {
    let rig = Rig::without_office();
    rig.convert("a.pdf", &files::pdf(&["Private"]));
    rig.refusal("b.docx", &files::noise(1000));
    let pid = rig.converters()[0].pid;
    let environment = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    let names: Vec<_> = environment.split_terminator('\0').map(|entry| entry.split_once('=').unwrap().0).collect();
    assert_eq!(names, ["HOME", "LC_ALL", "TMPDIR", "XDG_CONFIG_HOME"]);
    let niceness = |pid| rustix::process::getpriority_process(rustix::process::Pid::from_raw(pid)).unwrap();
    assert_eq!(niceness(pid), (niceness(0) + 5).min(19));
    assert_eq!(fs::read_dir(format!("/proc/{pid}/cwd")).unwrap().count(), 0);
}

/// LibreOffice's settings must do it without the sandbox too.
#[test]
#[ignore = "needs LibreOffice"]
fn links_to_urls_and_local_files_are_not_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("red.png"), files::png(50, 50)).unwrap();
    fs::write(folder.path().join("secret.txt"), "secret").unwrap();
    for sandbox in [true, false] {
        let rig = Rig::with(|options| options.sandbox = sandbox);
        for base in
            [format!("http://{}", listener.local_addr().unwrap()), format!("file://{}", folder.path().display())]
        {
            let (picture, section) = (format!("{base}/red.png"), format!("{base}/secret.txt"));
            let page = format!(r#"<html><body>Linked<img src="{picture}" width="400" height="400"></body></html>"#);
            for (kind, bytes) in [
                ("odt", files::odt_linking(&picture, &section)),
                ("docx", files::docx_linking(&picture)),
                ("html", page.into()),
            ] {
                let case = format!("{kind} to {base}, sandbox {sandbox}");
                let converted = rig.convert(&case, &bytes);
                let text = rig.text(&converted);
                assert!(text.contains("Linked") && !text.contains("secret"), "{case}: {text}");
                assert!(rig.draw(&converted, 1, 200).pixels().filter(|pixel| is_red(pixel)).count() < 100, "{case}");
                assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock, "{case}");
            }
        }
    }
}
