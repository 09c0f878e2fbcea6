problem: rma_wait
title: Waiting for one-sided synchronisation
about: >-
  A rank waits at a fence, for an epoch to be opened or closed, for a lock, or for its target to
  call MPI so that an access can complete.
when: part = 'late_window'
suspect: part = 'unsplit' AND role IN ('fence', 'window_sync')
measure: [latency, causes]
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary:
  - when: role = 'fence'
    say: >-
      {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until {culprits}
      arrives.
  - say: >-
      {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until {culprits}
      next calls MPI, to open or release the window or to let the access proceed.
advice:
  - when: remedy IS NOT NULL AND role = 'fence'
    say: >-
      {remedy}
  - when: remedy IS NOT NULL
    say: >-
      Have {culprits} make its calls on the window before its long work, not after it. Or: {remedy}
  - say: >-
      Keep epochs short: have {culprits} release or expose the window before its long work, not
      after it.
evidence:
  median call: "{typical_s:seconds}"
tests:
  - facts: {part: late_window, role: fence, culprits: rank 1}
    matches: true
    says: "until rank 1 arrives"
  - {facts: {part: transfer, role: fence}, matches: false}
