problem: late_receiver
title: Waiting for a late receiver
when: part = 'late_receive'
threshold: 0.01
gain: CASE WHEN explained > 0 THEN severity END
causes: [compute_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, to send messages
  that {culprits} is not ready to receive.
advice: >-
  Have {culprits} post its receive earlier, with MPI_Irecv, or send with MPI_Isend and do other
  work before waiting for it.
tests:
  - {facts: {part: late_receive, role: send}, matches: true}
  - {facts: {part: transfer, role: send}, matches: false}
