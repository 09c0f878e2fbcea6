problem: wait_at_barrier
title: Waiting at a barrier
when: part = 'late_arrival' AND role IN ('barrier', 'finalize')
threshold: 0.01
# With the work spread evenly, every rank arrives at the mean of their present times.
gain: severity
causes: [compute_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until
  {culprits} arrives.
advice: >-
  Even out the work that the ranks do before this {call} to save about {gain:percent}. The samples
  do not single out one function as the cause; those of a longer run may.
tests:
  - {facts: {part: late_arrival, role: barrier}, matches: true}
  - {facts: {part: transfer, role: barrier}, matches: false}
  - {facts: {part: late_arrival, role: all_to_all}, matches: false}
