CREATE SCHEMA raw;

CREATE TABLE raw.projection (
    version VARCHAR, log_seq BIGINT, settled_seq BIGINT, published_at TIMESTAMPTZ, timezone VARCHAR,
    unmerged BIGINT
);
COMMENT ON TABLE raw.projection IS 'One row, on the state of this file.';
COMMENT ON COLUMN raw.projection.version IS 'A hash of the schemas, the SQL and the log that it was built from.';
COMMENT ON COLUMN raw.projection.log_seq IS 'The last event that it holds.';
COMMENT ON COLUMN raw.projection.settled_seq IS 'The last event that the stored relations reflect.';
COMMENT ON COLUMN raw.projection.published_at IS 'When it was last brought up to date.';
COMMENT ON COLUMN raw.projection.timezone IS 'The time zone in which its days are days.';
COMMENT ON COLUMN raw.projection.unmerged IS 'The updates since large actions stopped the merging of row groups, if they did.';

CREATE TABLE raw.detail_counts (day DATE, agent VARCHAR, metric VARCHAR, rule VARCHAR, value DOUBLE);
COMMENT ON TABLE raw.detail_counts IS 'The part of daily_counts that comes from actions not yet pruned.';
COMMENT ON COLUMN raw.detail_counts.day IS 'The actions'' own day, in the configured time zone.';
COMMENT ON COLUMN raw.detail_counts.agent IS 'The agent that acted.';
COMMENT ON COLUMN raw.detail_counts.metric IS 'What is summed: `flags`, or a column of daily_metrics.';
COMMENT ON COLUMN raw.detail_counts.rule IS 'For `flags`, the rule that fired.';
COMMENT ON COLUMN raw.detail_counts.value IS 'The sum.';

CREATE TABLE raw.words (first_seq BIGINT, last_seq BIGINT, words VARCHAR);
COMMENT ON TABLE raw.words IS 'The distinct words of each stretch of actions, for searching. The newest have none yet.';
COMMENT ON COLUMN raw.words.first_seq IS 'The log_seq at which the stretch begins.';
COMMENT ON COLUMN raw.words.last_seq IS 'The log_seq at which it ends.';
COMMENT ON COLUMN raw.words.words IS 'Some of its words, with spaces between them. Null if it has too much text to split.';

CREATE TABLE raw.rules (rule VARCHAR, "group" VARCHAR, does VARCHAR, mistake BOOLEAN, meaning VARCHAR);
COMMENT ON TABLE raw.rules IS 'Each rule that Errata describes. An installed detector has no row.';
COMMENT ON COLUMN raw.rules.rule IS 'Its name.';
COMMENT ON COLUMN raw.rules."group" IS 'What it is about, such as `security`.';
COMMENT ON COLUMN raw.rules.does IS '`block`, `warn` or `flag`, before any waiver or change of risk.';
COMMENT ON COLUMN raw.rules.mistake IS 'Whether it names what was done wrong, and not just a reason to look.';
COMMENT ON COLUMN raw.rules.meaning IS 'When it fires.';

-- Python can write JSON that DuckDB refuses, such as half of a surrogate pair. That stays, as a string.
CREATE MACRO json_or_null(text) AS
    CASE WHEN text != 'null' THEN coalesce(try_cast(text AS JSON), to_json(text)) END;

-- As `Action.confidence`: a number from 0 to 1 under that name, and nothing else.
CREATE MACRO stated_confidence(output) AS
    CASE WHEN contains(output, '"confidence"') THEN
        CASE WHEN try_cast((output -> '$.confidence')::VARCHAR AS DOUBLE) BETWEEN 0 AND 1
            THEN try_cast((output -> '$.confidence')::VARCHAR AS DOUBLE)
        END
    END;
