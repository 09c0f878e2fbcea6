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
    shared_memory: 0
    size_at: 24
  # MPICH and its family: handles are integers, and a built-in type's holds its size.
  - symbol: MPIR_Dup_fn
    handle_bytes: 4
    any_source: -2
    shared_memory: 1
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
  - role: send
    names: [Isend, Issend, Irsend, Ibsend]
    arguments: [_, count, type, peer, tag, comm, requests]
  - role: receive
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
    names: [Test, Testall, Testany, Testsome, Iprobe, Improbe, Request_get_status,
            Win_test]

  - role: send
    makes: request
    names: [Send_init, Ssend_init, Rsend_init, Bsend_init]
    arguments: [_, count, type, peer, tag, comm, made]
  - role: receive
    makes: request
    names: [Recv_init]
    arguments: [_, count, type, peer, tag, comm, made]
  - role: barrier
    makes: request
    names: [Barrier_init]
    arguments: [comm, _, made]
  - role: all_to_all
    makes: request
    names: [Allreduce_init]
    arguments: [_, _, count, type, _, comm, _, made]
  - role: all_to_all
    makes: request
    names: [Allgather_init, Alltoall_init]
    arguments: [_, _, _, _, count, type, comm, _, made]
  - role: one_to_all
    makes: request
    names: [Bcast_init]
    arguments: [_, count, type, peer, comm, _, made]
  - role: all_to_one
    makes: request
    names: [Reduce_init]
    arguments: [_, _, count, type, _, peer, comm, _, made]
  - role: prefix
    makes: request
    names: [Scan_init, Exscan_init]
    arguments: [_, _, count, type, _, comm, _, made]
  - role: start
    names: [Start]
    arguments: [requests]
  - role: start
    names: [Startall]
    arguments: [request_count, requests]

  - role: barrier
    names: [Barrier]
    arguments: [comm]
  - role: barrier
    names: [Ibarrier]
    arguments: [comm, requests]
  - role: all_to_all
    names: [Allreduce, Reduce_scatter_block]
    arguments: [_, _, count, type, _, comm]
  - role: all_to_all
    names: [Iallreduce, Ireduce_scatter_block]
    arguments: [_, _, count, type, _, comm, requests]
  # With MPI_IN_PLACE the sending arguments are nonsense, so sizes are the receiving ones.
  - role: all_to_all
    names: [Allgather, Alltoall]
    arguments: [_, _, _, _, count, type, comm]
  - role: all_to_all
    names: [Iallgather, Ialltoall]
    arguments: [_, _, _, _, count, type, comm, requests]
  - role: all_to_all
    names: [Reduce_scatter]
    arguments: [_, _, _, _, _, comm]
  - role: all_to_all
    names: [Ireduce_scatter]
    arguments: [_, _, _, _, _, comm, requests]
  - role: all_to_all
    names: [Allgatherv]
    arguments: [_, _, _, _, _, _, _, comm]
  - role: all_to_all
    names: [Iallgatherv]
    arguments: [_, _, _, _, _, _, _, comm, requests]
  - role: all_to_all
    names: [Alltoallv, Alltoallw]
    arguments: [_, _, _, _, _, _, _, _, comm]
  - role: all_to_all
    names: [Ialltoallv, Ialltoallw]
    arguments: [_, _, _, _, _, _, _, _, comm, requests]
  - role: one_to_all
    names: [Bcast]
    arguments: [_, count, type, peer, comm]
  - role: one_to_all
    names: [Ibcast]
    arguments: [_, count, type, peer, comm, requests]
  - role: one_to_all
    names: [Scatter]
    arguments: [_, root_count, root_type, _, count, type, peer, comm]
  - role: one_to_all
    names: [Iscatter]
    arguments: [_, root_count, root_type, _, count, type, peer, comm, requests]
  - role: one_to_all
    names: [Scatterv]
    arguments: [_, _, _, root_type, _, count, type, peer, comm]
  - role: one_to_all
    names: [Iscatterv]
    arguments: [_, _, _, root_type, _, count, type, peer, comm, requests]
  - role: all_to_one
    names: [Reduce]
    arguments: [_, _, count, type, _, peer, comm]
  - role: all_to_one
    names: [Ireduce]
    arguments: [_, _, count, type, _, peer, comm, requests]
  - role: all_to_one
    names: [Gather]
    arguments: [_, count, type, _, root_count, root_type, peer, comm]
  - role: all_to_one
    names: [Igather]
    arguments: [_, count, type, _, root_count, root_type, peer, comm, requests]
  - role: all_to_one
    names: [Gatherv]
    arguments: [_, count, type, _, _, _, root_type, peer, comm]
  - role: all_to_one
    names: [Igatherv]
    arguments: [_, count, type, _, _, _, root_type, peer, comm, requests]
  - role: prefix
    names: [Scan, Exscan]
    arguments: [_, _, count, type, _, comm]
  - role: prefix
    names: [Iscan, Iexscan]
    arguments: [_, _, count, type, _, comm, requests]
  - role: neighbours
    names: [Neighbor_allgather, Neighbor_alltoall]
    arguments: [_, count, type, _, _, _, comm]
  - role: neighbours
    names: [Ineighbor_allgather, Ineighbor_alltoall]
    arguments: [_, count, type, _, _, _, comm, requests]
  - role: neighbours
    names: [Neighbor_allgatherv]
    arguments: [_, count, type, _, _, _, _, comm]
  - role: neighbours
    names: [Ineighbor_allgatherv]
    arguments: [_, count, type, _, _, _, _, comm, requests]
  - role: neighbours
    names: [Neighbor_alltoallv, Neighbor_alltoallw]
    arguments: [_, _, _, _, _, _, _, _, comm]
  - role: neighbours
    names: [Ineighbor_alltoallv, Ineighbor_alltoallw]
    arguments: [_, _, _, _, _, _, _, _, comm, requests]

  # One-sided calls. A window stands for its communicator.
  - role: fence
    makes: copy
    names: [Win_create]
    arguments: [_, _, _, _, comm, made]
  - role: fence
    makes: copy
    names: [Win_allocate, Win_allocate_shared]
    arguments: [_, _, _, comm, _, made]
  - role: fence
    makes: copy
    names: [Win_create_dynamic]
    arguments: [_, comm, made]
  - role: fence
    names: [Win_fence]
    arguments: [_, comm]
  - role: window_sync
    names: [Win_post, Win_start]
    arguments: [_, _, comm]
  - role: window_sync
    names: [Win_complete, Win_wait, Win_unlock_all, Win_flush_all]
    arguments: [comm]
  - role: window_sync
    names: [Win_lock]
    arguments: [_, peer, _, comm]
  - role: window_sync
    names: [Win_lock_all]
    arguments: [_, comm]
  - role: window_sync
    names: [Win_unlock, Win_flush, Win_flush_local]
    arguments: [peer, comm]

  # Communicators and groups.
  - role: all_to_all
    makes: copy
    names: [Comm_dup]
    arguments: [comm, made]
  - role: all_to_all
    makes: copy
    names: [Comm_dup_with_info]
    arguments: [comm, _, made]
  - role: other
    makes: copy
    names: [Comm_idup]
    arguments: [comm, made]
  - role: all_to_all
    makes: split
    names: [Comm_split]
    arguments: [comm, color, key, made]
  - role: all_to_all
    makes: split
    names: [Comm_split_type]
    arguments: [comm, sharing, key, _, made]
  - role: all_to_all
    makes: copy
    names: [Comm_create]
    arguments: [comm, group, made]
  - role: other
    makes: copy
    names: [Comm_create_group]
    arguments: [_, group, _, made]
  # Neither MPICH nor Open MPI reorders ranks in these.
  - role: all_to_all
    makes: grid
    names: [Cart_create]
    arguments: [comm, count, list, _, _, made]
  - role: all_to_all
    makes: subgrid
    names: [Cart_sub]
    arguments: [comm, list, made]
  - role: all_to_all
    makes: copy
    names: [Dist_graph_create_adjacent]
    arguments: [comm, _, _, _, _, _, _, _, _, made]
  - role: local
    makes: copy
    names: [Comm_group]
    arguments: [comm, made]
  - role: local
    makes: subset
    names: [Group_incl]
    arguments: [group, count, list, made]
  - role: local
    makes: rest
    names: [Group_excl]
    arguments: [group, count, list, made]
  - role: other
    names: [Comm_free, Comm_disconnect, Group_free, Win_free]
    arguments: [freed]

  # Types, for libraries whose handles do not lead to their sizes.
  - role: local
    makes: type
    names: [Type_contiguous]
    arguments: [count, type, made]
  - role: local
    makes: type
    names: [Type_vector, Type_create_hvector, Type_create_indexed_block]
    arguments: [count, block, _, type, made]
  - role: local
    makes: type
    names: [Type_indexed, Type_create_hindexed]
    arguments: [count, list, _, type, made]
  - role: local
    makes: type
    names: [Type_create_struct]
    arguments: [count, list, _, types, made]
  - role: local
    makes: box
    names: [Type_create_subarray]
    arguments: [count, _, list, _, _, type, made]
  - role: local
    makes: type
    names: [Type_create_resized]
    arguments: [type, _, _, made]
  - role: local
    makes: type
    names: [Type_dup]
    arguments: [type, made]
  - role: local
    names: [Type_free]
    arguments: [freed]

  # These never wait for another rank, so their time is the caller's own.
  - role: local
    names: [Wtime, Wtick, Comm_rank, Comm_size, Comm_compare, Comm_test_inter, Comm_remote_size,
            Comm_get_attr, Comm_set_attr, Attr_get, Comm_f2c, Comm_c2f, Type_f2c, Type_c2f, Op_f2c,
            Request_f2c, Request_c2f, Initialized, Finalized, Query_thread, Is_thread_main,
            Get_count, Get_elements, Get_address, Get_version, Get_processor_name, Error_string,
            Error_class, Pcontrol, Dims_create, Cart_coords, Cart_rank, Cart_shift, Cart_get,
            Group_rank, Group_size, Group_translate_ranks, Type_size, Type_get_extent, Type_commit,
            Type_match_size, Op_create, Op_free, Pack, Unpack, Pack_size, Reduce_local, Alloc_mem,
            Free_mem]

  # Named here so that they keep their name when they are called through a pointer.
  - role: other
    names: [Mrecv, Put, Get, Accumulate, File_open, File_close, File_sync, File_read, File_read_at,
            File_read_all, File_read_at_all, File_write, File_write_at, File_write_all,
            File_write_at_all, Abort]
