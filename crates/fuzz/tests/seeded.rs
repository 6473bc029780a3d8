//! Every target, on the same mutations of its seeds each time.

use anteroom_fuzz::TARGETS;
use anteroom_testkit::fuzz;

#[test]
fn every_property_holds_for_mutations_of_good_input() {
    std::thread::scope(|scope| {
        for target in &TARGETS {
            let run = || fuzz(&(target.seeds)(), target.cases, |input| target.check(input));
            std::thread::Builder::new().name(target.name.to_owned()).spawn_scoped(scope, run).unwrap();
        }
    });
}
