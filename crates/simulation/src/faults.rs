//! The faults that strike at any time. Those of commits are in `machine`, and those of requests in `network`.

use crate::{
    dice::{between, percent, pick, spread},
    machine,
    scheduler::{self, MILLISECOND, MINUTE, SECOND, sleep},
    world::world,
};

/// Goes on until the clients have made their calls.
pub async fn run() {
    let world = world();
    let (faults, pace) = (&world.plan.faults, pick(&[SECOND, 4 * SECOND]));
    loop {
        machine::await_server().await;
        sleep(between(0..=pace)).await;
        if !world.is_stormy.get() {
            return world.machine.is_disk_full.set(false);
        }
        let Some(server) = machine::server() else { continue };
        match between(0..=7) {
            0 | 1 if faults.crashes => machine::crash("crash"),
            2 if faults.crashes => {
                world.history.borrow_mut().stops.push(world.moment());
                world.say(format_args!("-- stopping"));
                server.engine.drain();
                sleep(spread(100 * MILLISECOND)).await;
                machine::crash("stop");
            }
            3 if faults.depositions => machine::depose("deposition"),
            4 | 5 if faults.clock_steps => step_clock(),
            6 if faults.freezes => {
                world.note("freeze");
                let micros = spread(20 * SECOND);
                world.history.borrow_mut().stalls.push((world.moment(), micros));
                scheduler::freeze(micros);
            }
            7 if faults.full_disk => {
                let is_full = !world.machine.is_disk_full.get();
                world.note(if is_full { "full disk" } else { "room on the disk" });
                world.machine.is_disk_full.set(is_full);
            }
            _ => {}
        }
    }
}

fn step_clock() {
    let world = world();
    let size = pick(&[SECOND, 7 * SECOND, 7 * SECOND, 12 * MINUTE]) as i64;
    let micros = if percent(50) { size } else { -size };
    world.note(if micros > 0 { "clock forward" } else { "clock back" });
    world.say(format_args!("-- by {} s", micros / SECOND as i64));
    world.machine.skew_micros.update(|skew| skew + micros);
    world.history.borrow_mut().clock_steps.push((world.moment(), micros));
}
