# OpenSHMEM. A call with no `comm` among its arguments involves every rank.
api: OpenSHMEM
prefix: shmem_
profiling_prefix: pshmem_

calls:
  - role: init
    names: [init, init_thread]
  - role: finalize
    names: [finalize]
  - role: barrier
    names: [barrier_all, sync_all]
  - role: all_to_all
    names: [malloc, calloc, align, realloc, free]
  - role: local
    names: [my_pe, n_pes, ptr, pe_accessible, addr_accessible, query_thread]
