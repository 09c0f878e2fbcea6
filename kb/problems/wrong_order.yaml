problem: wrong_order
title: Messages received in the wrong order
about: >-
  A rank waits for one message while another, which it receives later, is there already. Between
  different senders this counts only if the rank works on each message before it receives the next.
when: overtaken_share >= 0.5
measure: [latency, causes, partner]
priority: -40
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, for {culprits}, while
  a message that it receives later, in {early_at}, has arrived already.
advice:
  - when: remedy IS NOT NULL
    say: >-
      Receive in the order of sending: move {early_at} before this {call}, and work on that message
      during the wait. For the wait that remains: {remedy}
  - say: >-
      Receive in the order of sending: move {early_at} before this {call}, and work on that message
      during the wait. MPI_Waitany takes messages as they come.
evidence:
  share in which the other message was there: "{overtaken_share:percent}"
tests:
  - {facts: {overtaken_share: 1, early_at: MPI_Recv}, matches: true, says: "move MPI_Recv before"}
  - {facts: {overtaken_share: 0}, matches: false}
