"""Creation, isolation and resource limits of worker processes.

`launcher`, `worker_process` and `machine_faults` run in the test runner. `fork_server` and the modules that only it
imports run in the process that workers are forked from. Both sides use `policy`, `rules`, `metadata_broker` and
`scratch_directory`.
"""
