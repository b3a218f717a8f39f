# After a kill, the same command finishes the job. The workflow holds a lock of its own, which ends
# with its process; Snakemake's would outlive it and ask for --unlock.
rerun-incomplete: true
nolock: true
# Changed settings and code are noticed by the stamps in the results folder, which move with it.
rerun-triggers: mtime
# The default solver starts a process for every decision, and these jobs are too short for that.
scheduler: greedy
