//! Runs the target that `ANTEROOM_FUZZ_TARGET` names under libFuzzer. Without one, it writes each target's seeds into a
//! folder of that name.

#![no_main]

use std::{env, fs, process, sync::OnceLock};

use anteroom_fuzz::{TARGETS, Target};

static TARGET: OnceLock<&Target> = OnceLock::new();

fn choose() -> &'static Target {
    let Ok(name) = env::var("ANTEROOM_FUZZ_TARGET") else {
        for target in &TARGETS {
            fs::create_dir_all(target.name).unwrap();
            for (place, seed) in (target.seeds)().into_iter().enumerate() {
                fs::write(format!("{}/seed-{place}", target.name), seed).unwrap();
            }
            println!("{}", target.name);
        }
        process::exit(0)
    };
    TARGETS.iter().find(|target| target.name == name).expect("there is no such target")
}

libfuzzer_sys::fuzz_target!(init: { TARGET.get_or_init(choose); }, |input: &[u8]| TARGET.wait().check(input));
