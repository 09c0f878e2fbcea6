problem: multiple_output
title: One rank sends to many in turn
about: >-
  A rank sends to several others from one line, one after another, so that each waits while those
  before it are served.
when: waiters >= 2 AND served_share >= 0.25
measure: [latency, causes, partner]
priority: -30
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary: >-
  {who} spends {rank_share:percent} of its time waiting in {call}, in {place}, while {culprits}
  sends to {waiters} ranks in turn, with {served_at}.
advice:
  - when: remedy IS NOT NULL
    say: >-
      Have each rank prepare its own part, and pass the input on at once with MPI_Scatter or
      MPI_Bcast. {remedy}
  - say: >-
      Replace the loop around {served_at} by one MPI_Scatter or MPI_Bcast, or start all its sends
      with MPI_Isend before waiting for any.
evidence:
  share in which it served others: "{served_share:percent}"
tests:
  - {facts: {waiters: 2, served_share: 0.33}, matches: true, says: "to 2 ranks in turn"}
  - {facts: {waiters: 5, served_share: 0.01}, matches: false}
  - {facts: {waiters: 1, served_share: 0.9}, matches: false}
