problem: wait_at_nxn
title: Waiting at a collective
when: part = 'late_arrival' AND role = 'all_to_all'
threshold: 0.01
gain: severity
causes: [compute_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until
  {culprits} arrives.
advice: >-
  {call} itself is not slow: it cannot finish before every rank has reached it. Even out the work
  that the ranks do before it to save about {gain:percent}.
tests:
  - {facts: {part: late_arrival, role: all_to_all}, matches: true}
  - {facts: {part: unsplit, role: all_to_all}, matches: false}
  - {facts: {part: late_arrival, role: barrier}, matches: false}
