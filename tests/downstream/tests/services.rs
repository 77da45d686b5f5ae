//! Stops each service with a real signal.

use std::io::{BufRead, BufReader, Lines, Write, read_to_string};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

struct Service {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
}

impl Service {
    fn start(program: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(program);
        let mut child =
            command.args(arguments).env_clear().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn line(&mut self) -> String {
        self.stdout.next().unwrap().unwrap()
    }

    /// Gives stderr.
    fn terminate(&mut self) -> String {
        kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM).unwrap();
        let stderr = read_to_string(self.child.stderr.take().unwrap()).unwrap();
        assert!(self.child.wait().unwrap().success(), "{stderr}");
        stderr
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn actix_finishes_its_request_before_the_database_closes_and_its_own_signal_handling_is_named() {
    for arguments in [&[][..], &["default"]] {
        let mut service = Service::start(env!("CARGO_BIN_EXE_actix"), arguments);
        let mut client = TcpStream::connect(service.line()).unwrap();
        client.write_all(b"GET / HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n").unwrap();
        assert_eq!(service.line(), "arrived");
        let answer = std::thread::spawn(|| read_to_string(client).unwrap());

        let stderr = service.terminate();
        assert_eq!(stderr.contains("also handles SIGTERM"), !arguments.is_empty(), "{stderr}");
        assert_eq!([service.line(), service.line()], ["answered", "database closed"]);
        assert!(answer.join().unwrap().ends_with("whole"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tonic_is_served_and_a_stream_that_holds_the_drain_is_named() {
    let mut service = Service::start(env!("CARGO_BIN_EXE_tonic"), &[]);
    let endpoint = tonic::transport::Endpoint::new(format!("http://{}", service.line())).unwrap();
    let mut client = HealthClient::new(endpoint.connect().await.unwrap());
    client.check(HealthCheckRequest::default()).await.unwrap();
    let _stream = client.watch(HealthCheckRequest::default()).await.unwrap();

    let stderr = service.terminate();
    assert!(stderr.contains("grpc timed out") && stderr.contains("/grpc.health.v1.Health/Watch"), "{stderr}");
}

#[test]
fn an_optimised_build_with_line_tables_names_the_line_that_waits() {
    let mut service = Service::start(env!("CARGO_BIN_EXE_stuck"), &[]);
    service.line();
    let stderr = service.terminate();
    let source = include_str!("../src/bin/stuck.rs").lines().zip(1..);
    let marked: Vec<u32> = source.filter(|(line, _)| line.ends_with("// named")).map(|(_, number)| number).collect();
    assert_eq!(marked.len(), 3);
    for number in marked {
        assert!(stderr.contains(&format!("(src/bin/stuck.rs:{number})")), "{number}: {stderr}");
    }
}
