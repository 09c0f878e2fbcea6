problem: blocked_sender
title: Waiting for a sender that is waiting itself
about: >-
  A late sender that only passes a delay on: for most of the wait, it was waiting for a third rank.
when: relayed_share >= 0.5
measure: [latency, causes]
priority: -10
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, for {culprits}, which
  cannot send because it is waiting too, in {held_at}.
advice:
  - when: remedy IS NOT NULL
    say: The delay starts at {origin}. {remedy}
  - say: >-
      Mend the wait of {culprits} in {held_at}, or have it send before that call if the message does
      not depend on it.
evidence:
  share in which the sender was waiting: "{relayed_share:percent}"
tests:
  - facts: {relayed_share: 0.9, held_at: MPI_Recv}
    matches: true
    says: "waiting too, in MPI_Recv"
  - {facts: {relayed_share: 0.1}, matches: false}
  - {facts: {part: late_send}, matches: false}
