# What the kernel compares each call and each phase with, while the job runs.
detection:
  # A call that waits less than this for its partner counts as transfer.
  min_wait_s: 0.000005
  # A call site that takes this share of a phase makes that phase part of an interval.
  phase_share: 0.02
  # Intervals of one site that are closer than this become one.
  merge_gap_s: 0.2
  # The length of a phase where no call marks the iterations.
  slice_s: 0.25
