# `snakemake --profile slurm`. Your site's names come from environment variables: see docs/cluster.md.
__use_yte__: true
__definitions__:
  - import os

executor: slurm
jobs: 100
retries: 2 # each with more time and memory
keep-going: true
latency-wait: 60 # shared file systems are slow to show a new file
slurm-status-command: squeue # sacct hangs where accounting is off, and misses cancelled jobs
slurm-no-account: true # or the plugin's guess would override SBATCH_ACCOUNT
scheduler: greedy # the default solves an integer program at every turn, on the login node
default-resources:
  slurm_partition: ?repr(os.environ.get("SBATCH_PARTITION", ""))
