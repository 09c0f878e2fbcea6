cause: communication_imbalance
title: More communication on the late rank
about: >-
  The rank at the start of the chain of waits spends longer in an MPI call, without waiting there,
  than the waiting ranks do.
when: call IS NOT NULL AND share >= 0.1
summary: >-
  {who} is late because it spends {extra_s:seconds} longer communicating, with {call}, in {place}.
advice: >-
  Have that rank move less with {call}, in {place}, or share that traffic among the ranks, to save
  about {saving:percent}.
evidence:
  share of the waiting explained: "{share:percent}"
tests:
  - {facts: {share: 0.9, call: MPI_Send}, matches: true, says: "with MPI_Send"}
  - {facts: {share: 0.9}, matches: false}
