problem: wait_at_barrier
title: Waiting at a barrier
about: Ranks wait at a barrier, or in MPI_Finalize, for the last one to arrive.
when: part = 'late_barrier'
suspect: part = 'unsplit' AND role IN ('barrier')
measure: [latency, causes]
threshold: 0.02
# With the work spread evenly, every rank arrives at the mean of their present times.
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
      Even out the work that the ranks do before this {call} to save about {gain:percent}. The
      samples do not single out one function as the cause; those of a longer run may.
evidence:
  median call: "{typical_s:seconds}"
tests:
  - {facts: {part: late_barrier, gain: 0.2}, matches: true, says: "save about 20%"}
  - {facts: {part: transfer, role: barrier}, matches: false}
  - {facts: {part: late_arrival}, matches: false}
