# corpusprep run CONFIG --profile slurm, or snakemake --profile profiles/slurm.
# Copy this folder to name an account or a partition; docs/cluster.md shows how.
executor: slurm
jobs: 100
cores: 400
# Each retry doubles a job's memory and time, and a fit goes on from its last epoch.
retries: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
