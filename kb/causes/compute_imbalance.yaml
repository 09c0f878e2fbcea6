cause: compute_imbalance
title: More work on the late rank
about: >-
  The rank at the start of the chain of waits spends longer in a function of the program than the
  waiting ranks do. That lasts if its total there is larger too, and moves if the ranks take turns
  at being late.
when: call IS NULL AND share >= 0.1
summary:
  - when: blocked_share > 0.5
    say: >-
      {who} is late because it spends {extra_s:seconds} longer blocked or asleep in {place}.
  - when: moving_share > 0.6
    say: >-
      {who} is late in turn, because it spends {extra_s:seconds} longer in {place}. The imbalance
      moves from rank to rank, so their totals hide it.
  - say: >-
      {who} is late because it spends {extra_s:seconds} longer in {place}.
advice:
  - when: offset_share > 0.25 AND moving_share <= 0.6
    say: >-
      Move about {(1 - offset_share) * (1 - 1.0 / (SELECT ranks FROM job)):percent} of the extra work
      of {place} to the other ranks, to save about {saving:percent}. Move no more: they have other
      work of their own meanwhile.
  - when: blocked_share > 0.5
    say: >-
      Shorten what it waits for in {place}, or spread that evenly over the ranks, to save about
      {saving:percent}.
  - when: moving_share > 0.6
    say: >-
      Spread the work of {place} evenly within each step, or synchronise less often so that it evens
      out, to save about {saving:percent}. A fixed new division of the work will not help.
  - say: Spread the work of {place} evenly over the ranks, to save about {saving:percent}.
evidence:
  imbalance: "{iif(moving_share > 0.6, 'moving', 'lasting')}"
  share of the waiting explained: "{share:percent}"
tests:
  - facts: {share: 0.9, moving_share: 0, saving: 0.2}
    matches: true
    says: "over the ranks, to save about 20%"
  - {facts: {share: 0.9, moving_share: 1}, matches: true, says: "moves from rank to rank"}
  - {facts: {share: 0.9, moving_share: 0, offset_share: 0.6}, matches: true, says: Move about 30%}
  - {facts: {share: 0.02}, matches: false}
  - {facts: {share: 0.9, call: MPI_Send}, matches: false}
