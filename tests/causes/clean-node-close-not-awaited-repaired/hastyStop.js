module.exports = (server) =>
  process.on('SIGTERM', function hastyStop() {
    server.close(() => process.exit(0));
    setInterval(() => server.closeIdleConnections(), 50);
  });
