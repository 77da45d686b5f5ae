//! A limit of the probe hides no fault, and counts nothing that is gone.

use super::standalone::{evaluate, fake_package, fake_pool, on_sigterm};
use super::unchanged::Preload;

fn unobserved(preload: &Preload) -> Vec<String> {
    preload.events("unobserved").iter().map(|event| event["what"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn jobs_that_went_well_do_not_crowd_out_one_that_fails() {
    let preload = Preload::new();
    let exports =
        "{ Worker: class { name = 'mail'; _getNextJob() {} close() {} callProcessJob(job) { return job.run() } } }";
    let bullmq = fake_package(&preload, "bullmq", "5.0.0", "dist/cjs/classes/worker.js", exports);
    // A step has the running jobs written.
    let jobs = "const worker = new Worker();
        for (let id = 0; id < 2100; id++) worker.callProcessJob({ id, run: () => step('ack', { instance: id }, () => {}) });
        await worker.callProcessJob({ name: 'invoice', run: async () => { throw new Error('gone') } }).catch(() => {})";
    evaluate(&preload, &format!("const {{ Worker }} = {bullmq}; {}", on_sigterm(jobs)));
    let work = preload.events("work");
    assert_eq!((work.len(), &work[4200]["error"]), (4201, &"gone".into()));
}

#[test]
fn a_close_for_each_request_does_not_hide_another_that_fails() {
    let preload = Preload::new();
    let pool = "class { connect() {} end(error) { if (error) return Promise.reject(error) } }";
    let closes = "for (let n = 0; n < 1100; n++) new Pool().end();
        await new Pool().end(new Error('gone')).catch(() => {})";
    evaluate(&preload, &format!("const Pool = {}; {}", fake_pool(&preload, "3.0.0", pool), on_sigterm(closes)));
    assert_eq!(preload.events("end").pop().unwrap()["error"], "gone");
    assert_eq!(unobserved(&preload), ["closes"]);
}

#[test]
fn listeners_that_were_removed_leave_room_for_the_one_that_stays() {
    let preload = Preload::new();
    let churn = "for (let n = 0; n < 600; n++) {
        const listener = new Function(`return ${n}`);
        process.on('SIGTERM', listener).off('SIGTERM', listener);
    }";
    evaluate(&preload, &format!("{churn} {}", on_sigterm("")));
    let listeners = preload.events("listener");
    assert_eq!((listeners.len(), unobserved(&preload).len()), (2 * 256 + 1, 0));
    assert_eq!(preload.events("handler")[0]["owner"], listeners[512]["owner"]);
}

#[test]
fn what_is_too_much_to_follow_is_said_to_be() {
    let preload = Preload::new();
    let children = "for (let n = 0; n < 65; n++) require('node:child_process').spawn('cat');";
    let waits = "for (let n = 0; n < 600; n++) (async () => { await new Promise(() => {}) })()";
    evaluate(&preload, &format!("{children} {}", on_sigterm(waits)));
    assert_eq!(unobserved(&preload), ["some child processes", "some awaits of the clean-up"]);
}
