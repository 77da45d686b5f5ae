//! Tells from a closed connection's last figures whether its client was waiting. In doubt it was not.

use super::diag::Traffic;

/// A client's own reply, such as an HTTP/2 ack, a pong or a TLS alert, comes within this time even from a busy client.
const SLOW_ECHO_MILLIS: u32 = 100;

/// It usually comes within this time, beside the round trip. That is one tick of the kernel's clock, and a little more.
const QUICK_ECHO_MILLIS: u32 = 5;

/// A connection is freed within this time of its close, when the client puts its acknowledgement off.
const GOODBYE_MILLIS: u32 = 60;

/// No request is this short, and protocols' greetings and acks are.
const REQUEST_BYTES: u64 = 24;

/// A request that is no upload comes in at most this many writes: its head, its body and the body's end.
const REQUEST_SEGMENTS: u32 = 3;

/// An upload fills its segments, and comes at this pace at least.
const UPLOAD_SEGMENT_BYTES: u64 = 500;
const UPLOAD_BYTES_PER_MILLI: u64 = 50;

/// A client that had been silent for this long at the signal expects no answer.
const PATIENCE_MILLIS: u32 = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Client {
    Idle,
    Waiting,
    Unclear,
}

/// The client of a connection that closed `millis_since_signal` into the shutdown.
pub(super) fn judge(traffic: Traffic, millis_since_signal: u32) -> Client {
    let Traffic { data_segments_in: received, data_segments_out: sent, .. } = traffic;
    if received == 0 {
        return Client::Idle;
    }
    if is_one_way(traffic) || traffic.millis_since_received.saturating_sub(millis_since_signal) > PATIENCE_MILLIS {
        return Client::Unclear;
    }
    if sent == 0 {
        return Client::Waiting;
    }
    let Some(pause) = traffic.millis_since_sent.checked_sub(traffic.millis_since_received) else { return Client::Idle };

    // A quick answer carries the acknowledgement of its request, and a slow one follows a bare segment. Our FIN is
    // one more, which stands in for the last request if that is not acknowledged yet.
    let bare_segments = traffic.segments_out.saturating_sub(sent);
    let answers_were_slow = bare_segments >= received + u32::from(sent < 3);
    // Two segments and one answer are just as likely a head and a body.
    let has_one_request_more = answers_were_slow && received == sent + 1 && sent > 1;

    let follows_our_goodbye = traffic.millis_since_sent <= millis_since_signal + QUICK_ECHO_MILLIS;
    // A database client says goodbye after its last answer, and the server then closes at once.
    let may_be_its_goodbye = traffic.millis_since_received <= millis_since_signal.min(GOODBYE_MILLIS);
    let is_waiting = match pause {
        // The clock cannot tell who spoke last.
        0 if received <= sent => return Client::Idle,
        _ if may_be_its_goodbye => false,
        0 => has_one_request_more,
        _ if pause > SLOW_ECHO_MILLIS => true,
        _ if traffic.bytes_in / u64::from(received) < REQUEST_BYTES => false,
        _ if follows_our_goodbye => has_one_request_more,
        _ if pause <= QUICK_ECHO_MILLIS + traffic.round_trip_micros / 1000 => answers_were_slow,
        _ => true,
    };
    if is_waiting { Client::Waiting } else { Client::Unclear }
}

/// Whether the client went on sending without waiting for answers, as one that ships logs or metrics does.
fn is_one_way(traffic: Traffic) -> bool {
    let Traffic { data_segments_in: received, data_segments_out: sent, bytes_in, .. } = traffic;
    // With nothing sent, that time is the connection's age.
    let sending_millis = traffic.millis_since_sent.saturating_sub(traffic.millis_since_received);
    let is_upload = bytes_in / u64::from(received) >= UPLOAD_SEGMENT_BYTES
        && bytes_in >= UPLOAD_BYTES_PER_MILLI * u64::from(sending_millis);
    received > REQUEST_SEGMENTS.saturating_mul(sent.saturating_add(1)) && !is_upload
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traffic([sent, received]: [u32; 2], [data_segments_in, data_segments_out, segments_out]: [u32; 3]) -> Traffic {
        Traffic {
            millis_since_sent: sent,
            millis_since_received: received,
            round_trip_micros: 300,
            bytes_in: 100 * u64::from(data_segments_in),
            data_segments_in,
            data_segments_out,
            segments_out,
        }
    }

    fn client(millis: [u32; 2], segments: [u32; 3]) -> Client {
        judge(traffic(millis, segments), 200)
    }

    #[test]
    fn a_client_waits_if_it_spoke_last() {
        assert_eq!(client([900, 900], [1, 0, 2]), Client::Waiting);
        assert_eq!(client([900, 500], [2, 1, 4]), Client::Waiting);
        assert_eq!(client([900, 896], [2, 1, 4]), Client::Waiting);
        assert_eq!(client([500, 900], [1, 1, 3]), Client::Idle);
        assert_eq!(client([900, 900], [0, 0, 1]), Client::Idle);
    }

    #[test]
    fn a_reply_to_a_goodbye_a_greeting_or_a_ping_is_no_request() {
        assert_eq!(client([196, 180], [5, 5, 9]), Client::Unclear);
        assert_eq!(client([596, 580], [5, 5, 9]), Client::Waiting);
        assert_eq!(client([596, 592], [5, 5, 9]), Client::Unclear);
        assert_eq!(judge(Traffic { bytes_in: 42, ..traffic([900, 880], [2, 1, 4]) }, 200), Client::Unclear);
    }

    #[test]
    fn a_stream_waits_for_nothing_and_an_upload_does() {
        assert_eq!(client([9000, 500], [40, 0, 41]), Client::Unclear);
        assert_eq!(client([9000, 500], [40, 2, 41]), Client::Unclear);
        assert_eq!(client([900_000, 900_000], [1, 0, 2]), Client::Unclear);
        let full = |millis| judge(Traffic { bytes_in: 56_000, ..traffic(millis, [40, 0, 41]) }, 200);
        assert_eq!((full([900, 500]), full([60_000, 500])), (Client::Waiting, Client::Unclear));
    }

    #[test]
    fn a_client_s_goodbye_during_the_drain_is_no_request() {
        assert_eq!(client([0, 0], [4, 3, 8]), Client::Unclear);
        assert_eq!(client([180, 4], [4, 3, 8]), Client::Unclear);
    }

    #[test]
    fn within_one_tick_only_a_run_of_slow_answers_shows_a_waiting_client() {
        assert_eq!(client([300, 300], [6, 5, 12]), Client::Waiting);
        assert_eq!(judge(traffic([20, 20], [6, 5, 11]), 5), Client::Waiting);
        assert_eq!(client([300, 300], [4, 3, 6]), Client::Unclear);
        assert_eq!(client([300, 300], [2, 1, 4]), Client::Unclear);
        assert_eq!(client([300, 300], [3, 3, 5]), Client::Idle);
    }
}
