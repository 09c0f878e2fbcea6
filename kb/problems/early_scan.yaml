problem: early_scan
title: Waiting in a scan
about: A rank waits in a prefix reduction, because it enters before a rank below it.
when: part = 'late_prefix'
suspect: part = 'unsplit' AND role IN ('prefix')
measure: [latency, causes]
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, until {culprits},
  which comes before it, contributes.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: >-
      Have {culprits} reach this {call} earlier, or start it without blocking and do other work
      meanwhile.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: late_prefix}, matches: true}
  - {facts: {part: late_arrival, role: prefix}, matches: false}
