// Has a span to export at the signal, to an exporter that takes its time.
const { BasicTracerProvider, BatchSpanProcessor } = require('@opentelemetry/sdk-trace-base');
const { serve, closed, choose, sleep } = require('./routes');

const exporter = { export: (spans, done) => setTimeout(done, 300, { code: 0 }), shutdown: () => sleep(1) };
const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
provider.getTracer('shop').startSpan('checkout').end();

const server = serve();
const onTerm = (flush) =>
  process.on('SIGTERM', () =>
    closed(server)
      .then(flush)
      .then(() => process.exit(0)),
  );

choose({
  awaited: () => onTerm(() => provider.shutdown()),
  forgotten: () => onTerm(() => void provider.shutdown()),
});
