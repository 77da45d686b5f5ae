//! Tells from a closed connection's last figures whether its client was waiting. In doubt it was not.

use super::diag::Traffic;

/// What a client sends this soon after our goodbye is its own: a TLS alert, a WebSocket close or an HTTP/2 ack.
const ECHO_MILLIS: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Client {
    Idle,
    Waiting,
    Unclear,
}

/// The client of a connection that closed `millis_since_signal` into the shutdown.
pub(super) fn judge(traffic: Traffic, millis_since_signal: u32) -> Client {
    let Traffic { millis_since_sent, millis_since_received, data_segments_in, data_segments_out, .. } = traffic;
    if data_segments_in == 0 {
        return Client::Idle;
    }
    if data_segments_out == 0 {
        return Client::Waiting;
    }
    match millis_since_sent.checked_sub(millis_since_received) {
        None => Client::Idle,
        Some(0) => within_one_tick(traffic),
        // The kernel's clock may round our last word to just before the signal.
        Some(pause) if pause <= ECHO_MILLIS && millis_since_sent <= millis_since_signal + TICK_MILLIS => {
            Client::Unclear
        }
        Some(_) => Client::Waiting,
    }
}

/// The longest tick of the kernel's clock.
const TICK_MILLIS: u32 = 10;

/// Either the last answer came at once, or the client asked again at once. The clock cannot tell, but counts may.
fn within_one_tick(Traffic { data_segments_in, data_segments_out, segments_out, .. }: Traffic) -> Client {
    if data_segments_in <= data_segments_out {
        return Client::Idle;
    }
    // A quick answer carries the acknowledgement of its request. One bare segment is our FIN.
    let no_answer_was_quick = segments_out.saturating_sub(data_segments_out) > data_segments_in;
    // Two segments and one answer are just as likely a head and a body.
    let has_one_request_more = data_segments_in == data_segments_out + 1 && data_segments_out > 1;
    if no_answer_was_quick && has_one_request_more { Client::Waiting } else { Client::Unclear }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client([sent, received]: [u32; 2], [data_segments_in, data_segments_out, segments_out]: [u32; 3]) -> Client {
        let traffic = Traffic {
            millis_since_sent: sent,
            millis_since_received: received,
            data_segments_in,
            data_segments_out,
            segments_out,
        };
        judge(traffic, 200)
    }

    #[test]
    fn a_client_waits_if_it_spoke_last() {
        assert_eq!(client([900, 900], [1, 0, 2]), Client::Waiting);
        assert_eq!(client([900, 500], [2, 1, 4]), Client::Waiting);
        assert_eq!(client([500, 900], [1, 1, 3]), Client::Idle);
        assert_eq!(client([900, 900], [0, 0, 1]), Client::Idle);
    }

    #[test]
    fn a_reply_to_our_goodbye_is_no_request() {
        assert_eq!(client([196, 180], [5, 5, 9]), Client::Unclear);
        assert_eq!(client([596, 580], [5, 4, 9]), Client::Waiting);
    }

    #[test]
    fn within_one_tick_only_a_run_of_slow_answers_shows_a_waiting_client() {
        assert_eq!(client([300, 300], [4, 3, 8]), Client::Waiting);
        assert_eq!(client([300, 300], [4, 3, 6]), Client::Unclear);
        assert_eq!(client([300, 300], [2, 1, 4]), Client::Unclear);
        assert_eq!(client([300, 300], [3, 3, 5]), Client::Idle);
    }
}
