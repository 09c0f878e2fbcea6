problem: large_transfers
title: Moving large messages
about: Both sides are there, and the time goes on moving the data.
when: part = 'transfer' AND coalesce(mean_bytes, 0) >= 32768
measure: [latency]
# The two sides of a transfer are one problem.
group_by: function
threshold: 0.03
gain: severity / 2
summary: >-
  {who} spends {rank_share:percent} of its time moving messages of about {mean_bytes:bytes}, most of
  it in {call}, in {place}. That is not a wait for a late rank.
advice: >-
  Move less with this {call}: only what has changed or is needed, or in single precision. Half as
  many bytes would save about {gain:percent}.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: transfer, mean_bytes: 1e6, gain: 0.1}, matches: true, says: "save about 10%"}
  - {facts: {part: transfer, mean_bytes: 100}, matches: false}
  - {facts: {part: late_send, mean_bytes: 1e6}, matches: false}
  - {facts: {part: transfer}, matches: false}
