problem: overloaded_master
title: One rank cannot keep up with its workers
about: >-
  Several ranks send to one, which takes their messages and deals with them one at a time while the
  others wait for their turn.
when: waiters >= 2 AND asked_share >= 0.25
measure: [latency, causes, partner]
priority: -20
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, for its turn with
  {culprits}, which serves {waiters} ranks one at a time with {served_at}.
advice:
  - when: remedy IS NOT NULL
    say: >-
      Give {culprits} less to do for each request: move that work to the ranks that ask, or hand out
      larger tasks. {remedy}
  - say: >-
      Give {culprits} less to do for each request: move that work to the ranks that ask, hand out
      larger tasks, or use several such ranks.
evidence:
  share in which it served others: "{asked_share:percent}"
tests:
  - {facts: {waiters: 3, asked_share: 0.6}, matches: true, says: "serves 3 ranks"}
  - {facts: {waiters: 3, asked_share: 0, served_share: 0.6}, matches: false}
  - {facts: {waiters: 1, asked_share: 0.6}, matches: false}
