problem: late_receiver
title: Waiting for a late receiver
about: >-
  A rank waits to send, because the message is large or synchronous and its receive is not posted
  yet.
when: part = 'late_receive'
suspect: part = 'unsplit' AND role IN ('send', 'wait_all')
measure: [latency, causes]
refined_by: [overloaded_master]
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, to send messages that
  {culprits} is not ready to receive.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: >-
      Have {culprits} post its receive earlier, with MPI_Irecv, or start this {call} without
      blocking and do other work before waiting for it.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: late_receive, role: send}, matches: true}
  - {facts: {part: transfer, role: send}, matches: false}
