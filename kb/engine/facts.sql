-- The facts that rules can read. docs/knowledge.md describes every column.
-- NULL always means "not measured".

CREATE TABLE job(ranks, elapsed_s, parallel, load_balance, communication, phases, phase_s);

CREATE TABLE sites(site INTEGER PRIMARY KEY, call, role, function, file, line, place, typical_s,
                   mean_bytes);

-- Every second that a rank spent in MPI stands in exactly one row.
CREATE TABLE site_parts(loss INTEGER PRIMARY KEY, site, rank, part, seconds, variance, measured_s);
CREATE INDEX site_parts_by_site ON site_parts(site);
CREATE VIEW losses AS SELECT * FROM site_parts JOIN sites USING (site);

CREATE TABLE waits(site, part, culprit, seconds);
CREATE INDEX waits_by_site ON waits(site, part);

CREATE TABLE delays(delay INTEGER PRIMARY KEY, site, part, culprit, code, function, file, line,
                    place, seconds, share, extra_s, blocked_share);
CREATE INDEX delays_by_site ON delays(site, part);

-- The engine fills these two, with one row, while it words a finding.
CREATE TABLE current_finding(loss, who, culprits, rank_share, severity, lost_s, explained, gain);
CREATE VIEW finding AS SELECT * FROM current_finding JOIN losses USING (loss);

CREATE TABLE current_cause(delay, who, share);
CREATE VIEW cause AS
    SELECT c.who, c.share, function, file, line, place, extra_s, blocked_share, severity, gain
    FROM current_cause c JOIN delays USING (delay), current_finding;
