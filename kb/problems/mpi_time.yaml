problem: mpi_time
title: Time in MPI
about: >-
  The start of the search: a call site takes time. It is reported as such only where no rule that
  refines it explains the time.
when: 1
measure: [latency]
refined_by: [late_sender, late_receiver, wait_at_barrier, wait_at_nxn, late_broadcast, early_reduce,
             early_scan, rma_wait, polling, small_messages, large_transfers]
priority: -100
threshold: 0.02
summary:
  - when: part = 'transfer'
    say: >-
      {who} spends {rank_share:percent} of its time in {call}, in {place}. Most of that passes after
      the other side has arrived, so it is not a wait for a late rank.
  - when: part = 'unsplit'
    say: >-
      {who} spends {rank_share:percent} of its time in {call}, in {place}. apa could not tell how much of that is waiting.
  - say: >-
      {who} spends {rank_share:percent} of its time in {call}, in {place}, waiting for {culprits}.
advice: >-
  No rule explains this time. See whether this {call} can be made less often, with less data, or
  while the rank has other work to do.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: unsplit, role: other}, matches: true, says: "could not tell"}
  - {facts: {part: transfer, role: send}, matches: true, says: "not a wait"}
