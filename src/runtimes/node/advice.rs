//! Fixes in Node's terms.

use crate::runtimes::Advice;

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::StartDirectly,
        "Start the app directly, such as `node app.js` in place of `npm start`, or end the script with `exec`, so that \
         the app itself gets the signal.",
    ),
    (
        Advice::OneDriver,
        "Let one listener drive the shutdown, and call the other's clean-up from it. In NestJS, leave out \
         enableShutdownHooks() when another listener calls app.close().",
    ),
    (
        Advice::CloseAfterWork,
        "Wait for requests and jobs to finish before closing what they use. In NestJS, close workers in \
         beforeApplicationShutdown and clients in onApplicationShutdown.",
    ),
    (
        Advice::DrainFirst,
        "Close the server and wait for its requests before any clean-up. NestJS calls onModuleDestroy before it closes \
         the server: drain first and then call app.close(), or move the work to onApplicationShutdown.",
    ),
    (
        Advice::EndConnections,
        "After closing the listener, end every stream and WebSocket, and close each connection as it goes idle: answer \
         with `Connection: close`, or call server.closeIdleConnections() until the server has closed.",
    ),
    (
        Advice::ReleaseHolder,
        "Close or stop it in the shutdown. If it needs no clean-up, call unref() on it, so that the process can end \
         without it.",
    ),
    (
        Advice::RaiseParentLimit,
        "Raise the time that {} gives its children to stop, or make the shutdown fit it. In pm2 that is kill_timeout, \
         1.6 s by default.",
    ),
];
