problem: small_messages
title: Many small messages
about: Calls that are quick and carry little, but are so many that their fixed cost adds up.
when: part = 'transfer' AND mean_bytes <= 1024 AND typical_s < 0.00002
measure: [latency]
# The sends, receives and waits of one loop are one problem.
group_by: function
threshold: 0.02
# A few large messages still cost something; nine tenths is what packing typically saves.
gain: 0.9 * severity
summary: >-
  {who} spends {rank_share:percent} of its time on small messages, most of it in {call}, in {place}.
  Those that apa probed had about {mean_bytes:bytes}.
advice: >-
  Each {call} costs about the same however little it carries. Pack the values of many of these calls
  into one buffer and pass that on at once, to save up to {gain:percent}.
evidence:
  median call: "{typical_s:seconds}"
  mean size: "{mean_bytes:bytes}"
tests:
  - {facts: {part: transfer, mean_bytes: 8, typical_s: 0.000002}, matches: true}
  - {facts: {part: transfer, mean_bytes: 65536, typical_s: 0.00001}, matches: false}
  - {facts: {part: late_send, mean_bytes: 8, typical_s: 0.000002}, matches: false}
  - {facts: {part: transfer, typical_s: 0.000002}, matches: false}
