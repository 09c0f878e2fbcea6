problem: wait_at_nxn
title: Waiting at a collective
about: >-
  Ranks wait for the last one in a collective that passes data among all of them, such as
  MPI_Allreduce, or among neighbours.
when: part = 'late_arrival'
suspect: part = 'unsplit' AND role IN ('all_to_all', 'neighbours')
measure: [latency, causes]
threshold: 0.02
gain: saving
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until {culprits}
  arrives.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: >-
      {call} itself is not slow: it cannot finish before the other ranks have reached it. Even out
      the work that they do before it to save about {gain:percent}.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: late_arrival, role: all_to_all}, matches: true}
  - {facts: {part: unsplit, role: all_to_all}, matches: false}
  - {facts: {part: late_barrier}, matches: false}
