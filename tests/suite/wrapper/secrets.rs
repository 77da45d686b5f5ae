//! Credentials and addresses stay behind. Every secret here holds one word, which must then be found nowhere.

use std::io::Write;
use std::net::TcpStream;

use super::scene::*;
use super::shipping::report_on;
use crate::support::{Hub, get};

const WORD: &str = "hunter2";

const APP: &str = r#"
    const { step } = globalThis[Symbol.for('lastgasp')];
    process.title = `api ${process.argv[2]}`;
    const server = require('node:http').createServer((request, response) => response.end());
    server.listen(0, '127.0.0.1', () => console.log(`ready as http://127.0.0.1:${server.address().port}`));
    const helper = require('node:child_process').spawn('sh', ['-c', 'read line', 'hunter2-argument']);
    process.on('SIGTERM', async () => {
      const failing = (name, text) => step(name, {}, async () => { throw new Error(text); }).catch(() => {});
      await failing('database', `cannot reach ${process.env.DATABASE_URL}`);
      await failing('billing', `the key ${process.env.STRIPE_SECRET} was refused`);
      await failing('webhook', 'POST https://example.com/hook?signature=hunter2-query gave 500');
      process.exit(0);
    });
"#;

const HOLDING_APP: &str = r#"
    const server = require('node:http').createServer(() => console.log('holding'));
    server.listen(0, '127.0.0.1', () => console.log(`ready as 127.0.0.1:${server.address().port}`));
    process.on('SIGTERM', () => process.exit(0));
"#;

#[test]
fn no_secret_of_a_node_app_reaches_the_journal_the_hub_or_the_summary() {
    let (scene, hub) = (Scene::new(), Hub::start());
    scene.write("app.js", APP);
    let flags = format!("--push {} --listen 127.0.0.1:0 --ready http://u:{WORD}@127.0.0.1:1/?key={WORD}", hub.url);
    let mut run = scene.run(&format!("{flags} --report report.json"), &["node", "app.js", "--password=hunter2-flag"]);
    run.envs([
        ("LASTGASP_JOURNAL", "journal.jsonl"),
        ("LASTGASP_TOKEN", "hunter2-token"),
        ("DATABASE_URL", "postgres://app:hunter2-url@db/shop"),
        ("STRIPE_SECRET", "hunter2-variable"),
        ("OTEL_RESOURCE_ATTRIBUTES", "service.version=1.2,key=hunter2-attribute"),
        ("NODE_OPTIONS", "--conditions=hunter2-option"),
    ]);
    let mut run = ready(&mut run);
    get(&format!("{}/orders?session={WORD}", run.wait_for("ready as "))).unwrap();
    let summary = run.terminate().stderr;
    report_on(&hub, scene.report()["id"].as_str().unwrap(), |report| report["outcome"] == "faulty");
    for text in [scene.read("journal.jsonl"), scene.read("report.json"), summary, stored_by(&hub)] {
        assert_says(&text, "the key *** was refused");
        assert!(!text.contains(WORD), "{text}");
    }
}

#[test]
fn a_request_in_flight_is_named_by_the_plain_words_of_its_path() {
    let (scene, hub) = (Scene::new(), Hub::start());
    scene.write("app.js", HOLDING_APP);
    let mut run = scene.run(&format!("--push {} --report report.json", hub.url), &["node", "app.js"]);
    let mut run = ready(run.env("LASTGASP_JOURNAL", "journal.jsonl"));
    let mut client = TcpStream::connect(run.wait_for("ready as ")).unwrap();
    write!(client, "GET /users/{WORD}@example.com/reset/{WORD} HTTP/1.1\r\nHost: x\r\n\r\n").unwrap();
    run.wait_for("holding");
    let summary = run.terminate().stderr;
    report_on(&hub, scene.report()["id"].as_str().unwrap(), |report| report["outcome"] == "faulty");
    for text in [scene.read("journal.jsonl"), scene.read("report.json"), summary, stored_by(&hub)] {
        assert_says(&text, "/users/***/reset/***");
        assert!(!text.contains(WORD), "{text}");
    }
}

#[test]
fn what_another_writer_puts_in_the_journal_is_masked_or_left_behind_on_the_way_to_the_hub() {
    let (scene, hub) = (Scene::new(), Hub::start());
    let step = r#"write '"event":"start","component":"db","arguments":"hunter2-field"'
        write '"event":"end","component":"db","outcome":"error","error":"redis://:hunter2-url@cache is down"'
        write '"event":"work","id":1,"kind":"job","name":"mail to hunter2@example.com"'
        write '"event":"skip","component":"inbox hunter2@example.com","note":"Cookie: a=1; b=hunter2"'
        write '"event":"debug","environment":"hunter2-event"'
        echo 'hunter2-noise' >> $LASTGASP_JOURNAL"#;
    let mut run = ready(scene.run(&format!("--push {}", hub.url), SERVICE).env("STEP", step));
    let id = journal_id(&run);
    let summary = run.terminate().stderr;
    report_on(&hub, &id, |report| report["outcome"] == "faulty");
    for text in [summary, stored_by(&hub)] {
        assert_says(&text, "redis://***@cache");
        assert!(!text.contains(WORD), "{text}");
    }
}

#[test]
fn credentials_in_the_hub_s_url_are_refused_and_not_repeated() {
    for url in [format!("http://user:{WORD}@127.0.0.1:1"), format!("http://127.0.0.1:1/?token={WORD}")] {
        let said = finished(&mut Scene::new().run(&format!("--push {url}"), &["true"])).stderr;
        assert!(said.contains("set LASTGASP_TOKEN") && !said.contains(WORD), "{said}");
    }
}

/// Every byte in the hub's state directory.
fn stored_by(hub: &Hub) -> String {
    let files = hub.state.path().read_dir().unwrap().filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>()).into_owned()
}
