problem: late_sender
title: Waiting for a late sender
about: >-
  A rank waits for a message that the other rank has not sent yet, or has started and not seen to
  since.
when: part = 'late_send' AND role != 'poll'
suspect: part = 'unsplit' AND role IN ('receive', 'send_receive', 'peek', 'wait_all', 'wait_any')
measure: [latency, causes]
refined_by: [blocked_sender, overloaded_master, multiple_output, wrong_order]
threshold: 0.02
# Without a cause the ranks may be taking turns, and then evening out their work gains nothing.
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, for messages that
  {culprits} has not sent yet.
advice:
  - when: remedy IS NOT NULL
    say: >-
      {remedy}
  - say: Have {culprits} send earlier, or do work that does not need the message before this {call}.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - facts: {part: late_send, role: receive, culprits: rank 3}
    matches: true
    says: "Have rank 3 send earlier"
  - {facts: {part: late_send, role: wait_all}, matches: true}
  - {facts: {part: late_send, role: poll}, matches: false}
  - {facts: {part: transfer, role: receive}, matches: false}
