"""The same fan-out on real worker processes."""

import os
import signal
import subprocess

from distributed import Client, LocalCluster
from workflow_runs import SMALLEST, merged, snakemake_command, wait_for

from farfield.app.build import PARTS


def test_a_cluster_that_loses_a_worker_builds_the_same_bytes(smallest_build, tmp_path):
    datasets = [f"results/stored/{part}/datasets/global/dataset.nc" for part in PARTS]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        shards = ({part: {"datasets": {"global": {"shard": {"sites": 4}}}}} for part in PARTS)
        config = merged(SMALLEST, *shards, {"scheduler": cluster.scheduler_address, "threads": 1})
        pids = client.run(os.getpid)
        with (tmp_path / "log").open("w") as log:
            build = subprocess.Popen(snakemake_command(tmp_path, config, *datasets, "-c2"), cwd=tmp_path, stderr=log)
            busy = wait_for(lambda: [worker for worker, tasks in client.processing().items() if tasks] or build.poll())
            os.kill(pids[busy[0]], signal.SIGKILL)
            assert build.wait() == 0, (tmp_path / "log").read_text()[-3000:]
        assert busy[0] not in client.nthreads()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 12 + 30 + 24 - 12
    for path in datasets:
        assert (tmp_path / path).read_bytes() == (smallest_build / path).read_bytes()
