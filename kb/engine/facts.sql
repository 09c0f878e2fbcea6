-- The facts that rules can read. `apa kb fields` prints the comments, so each column has a line of
-- its own, and a name means the same in every table. NULL always means "not measured".

CREATE TABLE job(
    ranks,         -- how many ranks were seen
    elapsed_s,     -- from MPI_Init to MPI_Finalize
    parallel,      -- the parallel efficiency, from 0 to 1
    load_balance,  -- its first factor
    communication, -- its second factor
    phases,        -- how many iterations there were
    phase_s        -- the length of the median one
);

CREATE TABLE sites(
    site INTEGER PRIMARY KEY, -- the ID of a call site
    call,       -- the function that is called, as 'MPI_Recv'; of a delay, NULL for the user's own code
    role,       -- what the call does: 'send', 'barrier' and so on
    function,   -- the user's function that holds the line
    file,       -- the name of its source file
    line,       -- the line in that file
    place,      -- function, file and line in words
    typical_s,  -- the length of the median call
    mean_bytes  -- the mean size of a message, or of one rank's share of a collective
);

-- Every second that a rank spent in MPI stands in exactly one row.
CREATE TABLE site_parts(
    loss INTEGER PRIMARY KEY, -- the ID of a row of losses
    site,
    rank,            -- the rank that spent the time
    part,            -- what the time went on: 'late_send', 'transfer' and so on
    seconds,         -- how long that was; of a delay, the waiting that it explains
    variance,        -- of `seconds`, where they are an estimate
    measured_s,      -- of `seconds`, those that probes timed
    episode_s,       -- of `seconds`, those in episodes in which the site took far more than usual
    episode_span_s,  -- the length of those episodes
    waiters,         -- how many ranks wait in this way for the rank that this one waits for most
    relayed_share,   -- of the wait, the share in which the late rank was waiting for a third
    held_at,         -- where it was waiting then, in words
    served_share,    -- of the site's waits, the share in which the late rank served others in turn
    asked_share,     -- the same, but only where it also received from them
    served_at,       -- the call with which it served them, in words
    overtaken_share, -- of the wait, the share in which a message that was received later was there
    early_at         -- the call that received that message, in words
);
CREATE VIEW losses AS SELECT * FROM site_parts JOIN sites USING (site);

CREATE TABLE waits(loss, waited_for, seconds);
CREATE INDEX waits_by_loss ON waits(loss);

CREATE TABLE delays(
    delay INTEGER PRIMARY KEY, -- the ID of a row of delays
    site,
    part,
    waited_for,    -- the rank that the call waited for
    waited_s,      -- how long all ranks waited for it there
    culprit,       -- the rank at the start of the chain of waits, which waited for no one
    code,          -- the ID of the line on which it spent the extra time
    call,
    function,
    file,
    line,
    place,
    seconds,
    share,         -- the share of the waiting that the function explains
    extra_s,       -- how much longer the culprit spent there than a waiting rank
    blocked_share, -- of the culprit's time there, the share in which it was asleep or blocked
    offset_share,  -- of the extra time, the share that the waiters have other work of their own for
    moving_share,  -- of the function's imbalance, the share that moves from rank to rank
    saving         -- the share of the job's time that all waits for this cause take, at any site
);
CREATE INDEX delays_by_site ON delays(site, part, waited_for);

-- The engine fills the rest while it words one finding.
CREATE TABLE current_losses(loss INTEGER PRIMARY KEY);
CREATE TABLE current_waits(site, part, waited_for, claimed_s);

CREATE TABLE current_finding(
    loss,
    who,        -- the ranks, as the subject of a sentence: 'Rank 1', 'Each of ranks 1-3'
    culprits,   -- those whom they wait for: 'rank 0', 'one of ranks 0,4'
    rank_share, -- the share of each losing rank's time
    severity,   -- the finding's share of the time of all ranks
    lost_s,     -- its seconds, summed over the ranks
    explained,  -- the share of them that causes explain
    saving,
    origin,     -- the ranks of its largest cause: 'rank 0'
    remedy,     -- the advice of its largest cause
    gain        -- the value of the problem's key `gain`
);
CREATE VIEW finding AS SELECT * FROM current_finding JOIN losses USING (loss);

CREATE TABLE current_cause(delay, who, share);
CREATE VIEW cause AS
    SELECT c.who, c.share, call, function, file, line, place, extra_s, blocked_share, offset_share,
           moving_share, d.saving, severity, gain
    FROM current_cause c JOIN delays d USING (delay), current_finding;
