problem: late_broadcast
title: Waiting for the root of a broadcast
about: Ranks wait in a broadcast or a scatter, because its root enters later than they do.
when: part = 'late_root'
suspect: part = 'unsplit' AND role IN ('one_to_all')
measure: [latency, causes]
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until the root,
  {culprits}, arrives with the data.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: >-
      Have {culprits} reach this {call} earlier, or give the other ranks work that does not need its
      data before it.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: late_root}, matches: true}
  - {facts: {part: transfer, role: one_to_all}, matches: false}
  - {facts: {part: late_receive, role: one_to_all}, matches: false}
