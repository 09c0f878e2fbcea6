problem: mpi_time
title: Time in MPI
# Takes what every other rule has left.
priority: -100
when: 1
threshold: 0.02
summary: >-
  {who} spends {rank_share:percent} of its time in {call}, in {place}.
  {CASE part WHEN 'transfer' THEN 'Most of that passes after the other side has arrived, so it is
  not a wait for a late rank.' WHEN 'unsplit' THEN 'How much of that is waiting was not measured.'
  ELSE 'Most of that is waiting for another rank.' END}
advice: >-
  No rule explains this time. See whether the call can be made less often, with less data, or
  while the rank has other work to do.
tests:
  - {facts: {part: unsplit, role: rooted}, matches: true}
  - {facts: {part: transfer, role: send}, matches: true}
