cause: compute_imbalance
when: share >= 0.1
summary: >-
  {who} is late because it spends {extra_s:seconds} longer
  {CASE WHEN blocked_share > 0.5 THEN 'blocked or asleep in' ELSE 'in' END} {place}.
advice: >-
  {CASE WHEN blocked_share > 0.5 THEN 'Shorten what it waits for in' ELSE 'Spread the work of' END}
  {place}{CASE WHEN blocked_share > 0.5 THEN ', or spread that' ELSE '' END} evenly over the ranks,
  to save about {gain * share:percent}.
tests:
  - {facts: {share: 0.9}, matches: true}
  - {facts: {share: 0.02}, matches: false}
