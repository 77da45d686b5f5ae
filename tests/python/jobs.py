"""A Celery app that queues one task of TASK_SECONDS for itself."""

import os
import time

from celery import Celery, signals

app = Celery("jobs", broker="memory://")
app.conf.broker_transport_options = {"polling_interval": 0.05}
app.conf.worker_redirect_stdouts = False


@app.task
def reindex():
    print("ready", flush=True)
    time.sleep(float(os.environ["TASK_SECONDS"]))


@signals.worker_ready.connect
def begin(**_):
    reindex.delay()


@signals.worker_process_shutdown.connect
def close_connections(**_):
    time.sleep(0.05)


@signals.worker_shutdown.connect
def flush_metrics(**_):
    time.sleep(0.05)
