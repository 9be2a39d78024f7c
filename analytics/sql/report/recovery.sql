-- How mistakes ended, with the gate's guidance and without it.
SELECT
    guided, count(*) AS ended, count_if(status = 'repaired') AS repaired,
    avg(recovery_s) AS average_s, stddev_samp(recovery_s) AS deviation_s, count(recovery_s) AS timed
FROM steps
WHERE kind = 'mistake' AND status IN ('repaired', 'unrepaired')
GROUP BY guided
ORDER BY guided DESC
