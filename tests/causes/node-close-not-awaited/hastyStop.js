// close() only starts the drain, and the exit on the next line cuts it.
module.exports = (server) =>
  process.on('SIGTERM', function hastyStop() {
    server.close();
    process.exit(0);
  });
