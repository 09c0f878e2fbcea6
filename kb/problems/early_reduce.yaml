problem: early_reduce
title: The root of a reduction waits
about: >-
  The root of a reduction or a gather waits, because it enters before the last rank that
  contributes.
when: part = 'late_input'
suspect: part = 'unsplit' AND role IN ('all_to_one')
measure: [latency, causes]
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, as its root, until
  {culprits} contributes.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: >-
      Have {culprits} reach this {call} earlier, or let the root start it without blocking and do
      other work meanwhile.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: late_input}, matches: true}
  - {facts: {part: transfer, role: all_to_one}, matches: false}
  - {facts: {part: late_receive, role: all_to_one}, matches: false}
