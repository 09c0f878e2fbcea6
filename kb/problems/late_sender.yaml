problem: late_sender
title: Waiting for a late sender
when: part = 'late_send'
threshold: 0.01
# Without a cause, the ranks may be taking turns, and then evening out their work gains nothing.
gain: CASE WHEN explained > 0 THEN severity END
causes: [compute_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, for messages that
  {culprits} has not sent yet.
advice: >-
  Have {culprits} send earlier, or do work that does not need the message before this {call}.
tests:
  - {facts: {part: late_send, role: receive}, matches: true}
  - {facts: {part: late_send, role: wait_all}, matches: true}
  - {facts: {part: transfer, role: receive}, matches: false}
