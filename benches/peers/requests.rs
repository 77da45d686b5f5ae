//! The processor time that a server spends on a request to a handler that does nothing.

use std::time::Duration;

use nix::unistd::Pid;

use crate::load::drive;
use crate::table::{median_pair, side_by_side};

const REQUEST: &str = "GET /orders/17 HTTP/1.1\r\nhost: localhost\r\naccept: */*\r\nuser-agent: bench\r\n\r\n";

/// Two processes of one program differ by a few hundredths, so several pairs are measured.
const PAIRS: usize = 9;

/// The machine's speed changes from second to second, so the two of a pair take short turns.
const TURNS: usize = 25;

pub trait Server {
    const CONNECTIONS: usize;
    /// A tenth of a second at most.
    const REQUESTS_A_TURN: usize;
    const TURNS_TO_WARM_UP: usize;

    fn pid(&self) -> Pid;

    fn address(&self) -> String;

    fn serve(&self, requests: usize) {
        drive(&self.address(), Self::CONNECTIONS, requests, |_| vec![REQUEST.to_owned()]);
    }

    /// That of all its threads. Other load on the machine disturbs this least.
    fn processor_time(&self) -> Duration {
        nix::time::clock_getcpuclockid(self.pid()).unwrap().now().unwrap().into()
    }
}

/// The microseconds for a request on our side and on theirs, in the pair that has the median ratio.
pub fn micros_a_request<S: Server>(start_pair: impl Fn() -> [S; 2]) -> (f64, f64) {
    let turn = |server: &S| {
        let before = server.processor_time();
        server.serve(S::REQUESTS_A_TURN);
        (server.processor_time() - before).as_secs_f64() * 1e6 / S::REQUESTS_A_TURN as f64
    };
    let measure_pair = |_| {
        let pair = start_pair();
        pair.iter().for_each(|server| server.serve(S::TURNS_TO_WARM_UP * S::REQUESTS_A_TURN));
        side_by_side(TURNS, || turn(&pair[0]), || turn(&pair[1]))
    };
    median_pair((0..PAIRS).map(measure_pair).collect())
}
