//! Real servers and workers: their hooks are timed, and the report's counts are what the clients saw.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::service::{NEWEST_VENV, Service, VENV, line_of};
use crate::support::{Running, Verdict, eventually, repo};

const FINISHES: &str = "/slow?ms=1500";
const FAILS: &str = "/fail?ms=1500";
const OUTLASTS: &str = "/slow?ms=60000";

/// Stops a server while it works on `paths`, and compares the report's counts with the clients'.
#[track_caller]
fn stop_while_serving(mut service: Service, paths: &[&str]) -> Verdict {
    let mut server = service.start_server();
    let send = |(number, path): (usize, &&str)| {
        let mut client = TcpStream::connect(("127.0.0.1", service.port)).unwrap();
        client.write_all(format!("GET {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").as_bytes()).unwrap();
        eventually("the request to start", || (server.stdout().matches("working").count() > number).then_some(()));
        client
    };
    let clients: Vec<_> = paths.iter().enumerate().map(send).collect();
    let verdict = service.verdict(&server.terminate());

    let status = |mut client: TcpStream| {
        let mut answer = String::new();
        let _ = client.read_to_string(&mut answer);
        answer.split(' ').nth(1).unwrap_or_default().to_owned()
    };
    let statuses: Vec<_> = clients.into_iter().map(status).collect();
    let count = |status: &str| statuses.iter().filter(|seen| *seen == status).count();
    let counted = ["finished", "failed", "cut", "unanswered"].map(|state| &verdict.report["requests"][state]);
    assert_eq!(json!(counted), json!([count("200"), count("500"), count(""), 0]), "{verdict}");
    verdict
}

fn server(command: &str) -> Service {
    Service::supervised(&["--deadline", "20s"], command)
}

#[test]
fn a_lifespan_is_timed_by_statement_however_uvicorn_is_run() {
    for (tools, command) in [
        (VENV, "uvicorn asgi:app --port PORT --loop asyncio --http h11"),
        (NEWEST_VENV, "uvicorn asgi:app --port PORT --loop uvloop --http httptools --no-access-log"),
        (VENV, "uvicorn asgi:app --port PORT --workers 2"),
        (VENV, "gunicorn asgi:app -b 127.0.0.1:PORT -k uvicorn_worker.UvicornWorker"),
    ] {
        let verdict = stop_while_serving(server(command).with_tools(tools), &[FINISHES, FAILS, "/blocking?ms=1500"]);
        verdict.finds(&[]).timed(&["lifespan", "lifespan/worker.stop", "lifespan/pool.close"]);
        assert_eq!(verdict.report["service"], "asgi");
    }
}

#[test]
fn a_lifespan_that_raises_is_named() {
    let verdict = stop_while_serving(server("uvicorn asgi:app --port PORT").env("FAULT", "raises"), &[]);
    verdict.finds(&["dispose-failed"]).names(&["Pool.close", &line_of("asgi.py", "", "the pool is gone")]);
}

#[test]
fn a_request_that_holds_uvicorn_is_followed_through_middleware_into_its_thread() {
    let service = Service::supervised(&["--deadline", "2s"], "uvicorn asgi:app --port PORT");
    let verdict = stop_while_serving(service, &["/blocking?ms=60000"]);
    verdict.finds(&["work-abandoned"]).names(&["GET /blocking", &line_of("asgi.py", "def blocking", "sleep")]);
}

#[test]
fn a_request_that_uvicorn_cancels_at_its_timeout_is_named_although_it_is_answered() {
    let verdict = stop_while_serving(server("uvicorn asgi:app --port PORT --timeout-graceful-shutdown 1"), &[OUTLASTS]);
    verdict.finds(&["work-abandoned"]).names(&["GET /slow"]);
}

#[test]
fn requests_that_all_fail_are_named_with_their_error() {
    let verdict = stop_while_serving(server("uvicorn asgi:app --port PORT"), &[FAILS; 3]);
    verdict.finds(&["work-failed"]).names(&["the cache is closed"]);
}

#[test]
fn gunicorn_workers_that_drain_are_clean() {
    for workers in ["--workers 3", "--threads 3", "-k gevent"] {
        let service = server(&format!("gunicorn wsgi:app -b 127.0.0.1:PORT {workers}"));
        stop_while_serving(service, &[FINISHES, FAILS]).finds(&[]).timed(&["release_lease"]);
    }
}

#[test]
fn requests_that_gunicorn_kills_at_its_graceful_timeout_are_counted_and_named() {
    for (workers, path, line) in [
        ("--workers 2", "/blocking", line_of("wsgi.py", "", "recv")),
        ("--threads 2", OUTLASTS, line_of("wsgi.py", "def slow", "sleep")),
        ("-k gevent", OUTLASTS, line_of("wsgi.py", "def slow", "sleep")),
    ] {
        let service = server(&format!("gunicorn wsgi:app -b 127.0.0.1:PORT --graceful-timeout 3 {workers}"));
        stop_while_serving(service, &[path, FINISHES]).finds(&["work-abandoned"]).names(&[&line]);
    }
}

#[test]
fn a_sync_worker_that_never_gets_to_its_handler_is_named_and_its_master_is_not() {
    let service = Service::supervised(&["--deadline", "2s"], "gunicorn wsgi:app -b 127.0.0.1:PORT");
    stop_while_serving(service, &["/blocking"]).finds(&["work-abandoned"]).names(&[&line_of("wsgi.py", "", "recv")]);
}

#[test]
fn a_thread_that_holds_a_worker_until_gunicorn_kills_it_is_named() {
    let mut service = server("gunicorn app:app --graceful-timeout 2");
    service.command.current_dir(repo("tests/causes/py-gunicorn-thread-lingers"));
    stop_while_serving(service, &[]).finds(&["exit-blocked"]).names(&["refresh_gauges"]);
}

#[test]
fn the_standard_librarys_server_has_its_requests_counted() {
    let verdict = stop_while_serving(server("python wsgi.py").env("GRACE", "3"), &[FINISHES, FAILS, OUTLASTS]);
    verdict.finds(&["work-abandoned"]).names(&[&line_of("wsgi.py", "def slow", "sleep")]);
}

#[test]
fn aiohttp_hooks_are_timed_and_its_requests_counted() {
    for tools in [VENV, NEWEST_VENV] {
        let verdict = stop_while_serving(server("python aio.py").with_tools(tools), &[FINISHES, FAILS]);
        verdict.finds(&[]).timed(&["close_sockets", "cleanup_ctx", "database", "close_cache"]);
    }
    stop_while_serving(server("python aio.py").env("GRACE", "0.2"), &[OUTLASTS]).finds(&["work-abandoned"]);
    let hanging = Service::supervised(&["--deadline", "2s"], "python aio.py").env("FAULT", "hangs");
    stop_while_serving(hanging, &[]).finds(&["dispose-timeout"]).names(&["database", &line_of("aio.py", "", "3600")]);
}

#[test]
fn a_grpc_call_is_finished_or_cut_as_its_client_saw() {
    for (grace, state, client_status, codes) in [("20", "finished", 0, &[][..]), ("0", "cut", 1, &["work-abandoned"])] {
        let mut service = server("python rpc.py").env("GRACE", grace);
        let mut running = service.start();
        let mut client =
            Running::start(&mut Service::bare("python rpc.py call").env("PORT", &service.port.to_string()).command);
        running.wait_for("pricing");
        let verdict = service.verdict(&running.terminate());
        assert_eq!(client.wait().status, client_status);
        assert_eq!(verdict.finds(codes).report["requests"][state], 1, "{verdict}");
    }
}

#[test]
fn celery_signals_are_timed_in_both_processes_and_a_task_that_outlasts_the_deadline_is_named() {
    let worker = "celery -A jobs worker --concurrency 1 --without-mingle --without-gossip --without-heartbeat";
    let verdict = server(worker).env("TASK_SECONDS", "1").stop();
    verdict.is_clean().timed(&["close_connections", "flush_metrics"]);
    assert_eq!(verdict.report["service"], "jobs");
    let verdict = Service::supervised(&["--deadline", "3s"], worker).env("TASK_SECONDS", "60").stop();
    verdict.finds(&["work-abandoned"]).names(&["reindex", &line_of("jobs.py", "", "sleep(float")]);
}
