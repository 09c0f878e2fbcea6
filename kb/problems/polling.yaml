problem: polling
title: Polling for messages
about: >-
  A rank calls MPI_Test, MPI_Iprobe or their like over and over. Such calls are too many to probe,
  so their time is from samples.
when: role = 'poll'
measure: []
group_by: function
threshold: 0.02
gain: CASE WHEN explained > 0 THEN saving END
causes: [compute_imbalance, communication_imbalance]
summary:
  - when: culprits IS NOT NULL
    say: >-
      {who} spends {rank_share:percent} of its time calling {call} over and over, in {place}, while
      it waits for {culprits}.
  - say: >-
      {who} spends {rank_share:percent} of its time calling {call} over and over, in {place}.
advice:
  - when: remedy IS NOT NULL
    say: >-
      Polling does not bring the message sooner. {remedy} Until then, do useful work between the
      calls, or block in MPI_Wait or MPI_Probe.
  - say: >-
      Call {call} less often, with useful work in between. If there is none, block in MPI_Wait or
      MPI_Probe.
tests:
  - {facts: {role: poll, part: unsplit}, matches: true}
  - {facts: {role: wait_all, part: late_send}, matches: false}
