# MPI, by its C binding. Fortran and the large-count calls are known by these names too.
api: MPI
prefix: MPI_
profiling_prefix: PMPI_

# The first that is set counts. Under mpirun inside Slurm, SLURM_PROCID is the helper's.
rank_variables: [OMPI_COMM_WORLD_RANK, PMIX_RANK, PMI_RANK, SLURM_PROCID]
size_variables: [OMPI_COMM_WORLD_SIZE, PMI_SIZE, SLURM_STEP_NUM_TASKS]

abis:
  # Open MPI: handles are pointers, and this symbol is MPI_COMM_WORLD.
  - symbol: ompi_mpi_comm_world
    handle_bytes: 8
    any_source: -1
    size_at: 24
  # MPICH and its family: handles are integers, and a built-in type's holds its size.
  - symbol: MPIR_Dup_fn
    handle_bytes: 4
    any_source: -2
    world: 0x44000000
    size_mask: 0xfc000000
    size_match: 0x4c000000

calls:
  - role: init
    names: [Init, Init_thread]
  - role: finalize
    names: [Finalize]

  - role: send
    names: [Send, Ssend, Rsend, Bsend]
    arguments: [_, count, type, peer, tag, comm]
  - role: receive
    names: [Recv]
    arguments: [_, count, type, peer, tag, comm]
  - role: send_receive
    names: [Sendrecv]
    arguments: [_, count, type, peer, tag, _, _, _, source, source_tag, comm]
  - role: send_receive
    names: [Sendrecv_replace]
    arguments: [_, count, type, peer, tag, source, source_tag, comm]
  - role: peek
    names: [Probe]
    arguments: [peer, tag, comm]
  - role: receive
    names: [Mprobe]
    arguments: [peer, tag, comm]
  - role: start_send
    names: [Isend, Issend, Irsend, Ibsend]
    arguments: [_, count, type, peer, tag, comm, requests]
  - role: start_receive
    names: [Irecv]
    arguments: [_, count, type, peer, tag, comm, requests]
  - role: wait_all
    names: [Wait]
    arguments: [requests]
  - role: wait_all
    names: [Waitall]
    arguments: [request_count, requests]
  - role: wait_any
    names: [Waitany, Waitsome]
    arguments: [request_count, requests]
  - role: poll
    names: [Test, Testall, Testany, Testsome, Iprobe, Improbe, Request_get_status]

  - role: barrier
    names: [Barrier]
    arguments: [comm]
  - role: all_to_all
    names: [Allreduce, Reduce_scatter_block]
    arguments: [_, _, count, type, _, comm]
  # With MPI_IN_PLACE the sending arguments are nonsense, so sizes are the receiving ones.
  - role: all_to_all
    names: [Allgather, Alltoall]
    arguments: [_, _, _, _, count, type, comm]
  - role: all_to_all
    names: [Reduce_scatter]
    arguments: [_, _, _, _, _, comm]
  - role: all_to_all
    names: [Allgatherv]
    arguments: [_, _, _, _, _, _, _, comm]
  - role: all_to_all
    names: [Alltoallv, Alltoallw]
    arguments: [_, _, _, _, _, _, _, _, comm]
  - role: rooted
    names: [Bcast]
    arguments: [_, count, type]
  - role: rooted
    names: [Reduce, Scan, Exscan]
    arguments: [_, _, count, type]
  - role: rooted
    names: [Gather, Gatherv, Scatter, Scatterv]

  # These never wait for another rank, so their time is the caller's own.
  - role: local
    names: [Wtime, Wtick, Comm_rank, Comm_size, Comm_group, Comm_compare, Comm_test_inter,
            Comm_remote_size, Comm_get_attr, Comm_set_attr, Attr_get, Comm_f2c, Comm_c2f,
            Type_f2c, Type_c2f, Op_f2c, Request_f2c, Request_c2f, Initialized, Finalized,
            Query_thread, Is_thread_main, Get_count, Get_elements, Get_address, Get_version,
            Get_processor_name, Error_string, Error_class, Pcontrol, Dims_create, Cart_coords,
            Cart_rank, Cart_shift, Cart_get, Group_rank, Group_size, Group_incl, Group_excl,
            Group_free, Group_translate_ranks, Type_size, Type_get_extent, Type_commit, Type_free,
            Type_contiguous, Type_vector, Type_indexed, Type_create_struct, Type_create_hvector,
            Type_create_subarray, Type_create_resized, Type_match_size, Op_create, Op_free, Pack,
            Unpack, Pack_size, Reduce_local, Alloc_mem, Free_mem]

  # Named here so that they keep their name when they are called through a pointer.
  - role: other
    names: [Start, Startall, Mrecv, Ibarrier, Ibcast, Ireduce, Iallreduce, Iallgather, Ialltoall,
            Neighbor_alltoall, Neighbor_alltoallv, Neighbor_allgather, Comm_dup, Comm_split,
            Comm_split_type, Comm_create, Comm_free, Cart_create, Win_create, Win_allocate,
            Win_free, Win_fence, Win_lock, Win_unlock, Win_flush, Win_wait, Put, Get, Accumulate,
            File_open, File_close, File_sync, File_read, File_read_at, File_read_all,
            File_read_at_all, File_write, File_write_at, File_write_all, File_write_at_all, Abort]
