# promtool test rules alerts_test.yml. Each alert is quiet, then fires, then clears by itself.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: ErrataHardcodedPathSurge
    interval: 1m
    input_series:
      - series: 'errata_recent_hardcoded_paths'
        values: '5 6 0'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataHardcodedPathSurge, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataHardcodedPathSurge
        exp_alerts:
          - exp_labels: {severity: "high"}
            exp_annotations:
              summary: "Agents wrote 6 hard-coded paths in 5 minutes."
              runbook: docs/runbook.md#erratahardcodedpathsurge
      - {eval_time: 2m, alertname: ErrataHardcodedPathSurge, exp_alerts: []}

  - name: ErrataTestPollution
    interval: 1m
    input_series:
      - series: 'errata_last_finding_timestamp_seconds{rule="test_pollution",severity="critical"}'
        values: '_ 60x10'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataTestPollution, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataTestPollution
        exp_alerts:
          - exp_labels: {rule: "test_pollution", severity: "critical"}
            exp_annotations:
              summary: "An agent put a test file among the sources."
              runbook: docs/runbook.md#erratatestpollution
      - {eval_time: 7m, alertname: ErrataTestPollution, exp_alerts: []}

  - name: ErrataSecurityViolation
    interval: 1m
    input_series:
      - series: 'errata_last_finding_timestamp_seconds{rule="secret",severity="critical"}'
        values: '_ 60x10'
      - series: 'errata_last_finding_timestamp_seconds{rule="insecure_code",severity="medium"}'
        values: '0+60x10'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataSecurityViolation, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataSecurityViolation
        exp_alerts:
          - exp_labels: {rule: "secret", severity: "critical"}
            exp_annotations:
              summary: "An agent's action had a critical secret finding."
              runbook: docs/runbook.md#erratasecurityviolation
      - {eval_time: 7m, alertname: ErrataSecurityViolation, exp_alerts: []}

  - name: ErrataFalseClaims
    interval: 1m
    input_series:
      - series: 'errata_recent_false_claims{agent="desk"}'
        values: '2 3 5 5'
      - series: 'errata_recent_sessions{agent="desk"}'
        values: '2 30 40 60'
      - series: 'errata_recent_false_claims{agent="coder"}'
        values: '0x3'
      - series: 'errata_recent_sessions{agent="coder"}'
        values: '100x3'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataFalseClaims, exp_alerts: []}
      - {eval_time: 1m, alertname: ErrataFalseClaims, exp_alerts: []}
      - eval_time: 2m
        alertname: ErrataFalseClaims
        exp_alerts:
          - exp_labels: {agent: "desk", severity: "high"}
            exp_annotations:
              summary: "desk made a false claim in 12.5% of its latest sessions."
              runbook: docs/runbook.md#erratafalseclaims
      - {eval_time: 3m, alertname: ErrataFalseClaims, exp_alerts: []}

  - name: ErrataHighFalsePositiveRate
    interval: 1m
    input_series:
      - series: 'errata_false_positive_ratio{rule="loop"}'
        values: '0.2 0.25 0.1'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataHighFalsePositiveRate, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataHighFalsePositiveRate
        exp_alerts:
          - exp_labels: {rule: "loop", severity: "medium"}
            exp_annotations:
              summary: "People overturned 25% of the day's loop findings."
              runbook: docs/runbook.md#erratahighfalsepositiverate
      - {eval_time: 2m, alertname: ErrataHighFalsePositiveRate, exp_alerts: []}

  - name: ErrataLearningStalled
    interval: 1m
    input_series:
      - series: 'errata_unlearned_since_timestamp_seconds'
        values: '0x3000'
      - series: 'errata_last_finding_timestamp_seconds{rule="loop"}'
        values: '7200x3000'
    alert_rule_test:
      - {eval_time: 23h, alertname: ErrataLearningStalled, exp_alerts: []}
      - eval_time: 25h
        alertname: ErrataLearningStalled
        exp_alerts:
          - exp_labels: {severity: "low"}
            exp_annotations:
              summary: "There have been mistakes, but no new lesson, for a day."
              runbook: docs/runbook.md#erratalearningstalled
      - {eval_time: 27h, alertname: ErrataLearningStalled, exp_alerts: []}

  - name: ErrataConsumerLag
    interval: 1m
    input_series:
      - series: 'errata_lag_records{partition="0"}'
        values: '0+1x20 0x10'
      - series: 'errata_lag_records{partition="1"}'
        values: '900 0 900 0 900 0 900 0 900 0 900 0 900 0 900 0 900 0 900 0 900 0'
    alert_rule_test:
      - {eval_time: 10m, alertname: ErrataConsumerLag, exp_alerts: []}
      - eval_time: 20m
        alertname: ErrataConsumerLag
        exp_alerts:
          - exp_labels: {severity: "high"}
            exp_annotations:
              summary: "The workers are 20 records behind."
              runbook: docs/runbook.md#errataconsumerlag
      - {eval_time: 21m, alertname: ErrataConsumerLag, exp_alerts: []}

  - name: ErrataDeadLetters
    interval: 1m
    input_series:
      - series: 'errata_last_dead_letter_timestamp_seconds'
        values: '_ 60x20'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataDeadLetters, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataDeadLetters
        exp_alerts:
          - exp_labels: {severity: "medium"}
            exp_annotations:
              summary: "A producer sent a message that could not be read."
              runbook: docs/runbook.md#erratadeadletters
      - {eval_time: 17m, alertname: ErrataDeadLetters, exp_alerts: []}

  - name: ErrataAuditMissed
    interval: 1m
    input_series:
      - series: 'errata_unaudited_since_timestamp_seconds'
        values: '0x2040 stale'
    alert_rule_test:
      - {eval_time: 31h, alertname: ErrataAuditMissed, exp_alerts: []}
      - eval_time: 33h
        alertname: ErrataAuditMissed
        exp_alerts:
          - exp_labels: {severity: "medium"}
            exp_annotations:
              summary: "Actions have waited over 32 hours for an audit."
              runbook: docs/runbook.md#errataauditmissed
      - {eval_time: 35h, alertname: ErrataAuditMissed, exp_alerts: []}

  - name: ErrataAuditFailed
    interval: 1m
    input_series:
      - series: 'errata_audit_failures'
        values: '0 3 0'
      - series: 'errata_last_audit_timestamp_seconds'
        values: '0 60 120'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataAuditFailed, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataAuditFailed
        exp_alerts:
          - exp_labels: {severity: "low"}
            exp_annotations:
              summary: "The last audit could not evaluate 3 actions."
              runbook: docs/runbook.md#errataauditfailed
      - {eval_time: 2m, alertname: ErrataAuditFailed, exp_alerts: []}

  - name: ErrataJudgeDown
    interval: 1m
    input_series:
      - series: 'errata_judge_up{tier="1"}'
        values: '1 0 1'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataJudgeDown, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataJudgeDown
        exp_alerts:
          - exp_labels: {tier: "1", severity: "medium"}
            exp_annotations:
              summary: "Tier 1 of the audit gives no answers."
              runbook: docs/runbook.md#erratajudgedown
      - {eval_time: 2m, alertname: ErrataJudgeDown, exp_alerts: []}

  - name: ErrataReviewOverdue
    interval: 1m
    input_series:
      - series: 'errata_oldest_review_timestamp_seconds'
        values: '0x1560 stale'
    alert_rule_test:
      - {eval_time: 23h, alertname: ErrataReviewOverdue, exp_alerts: []}
      - eval_time: 25h
        alertname: ErrataReviewOverdue
        exp_alerts:
          - exp_labels: {severity: "low"}
            exp_annotations:
              summary: "A review has waited over 24 hours."
              runbook: docs/runbook.md#erratareviewoverdue
      - {eval_time: 27h, alertname: ErrataReviewOverdue, exp_alerts: []}

  - name: ErrataSnapshotStale
    interval: 1m
    input_series:
      - series: 'errata_snapshot_timestamp_seconds'
        values: '0x70 4260x10'
    alert_rule_test:
      - {eval_time: 59m, alertname: ErrataSnapshotStale, exp_alerts: []}
      - eval_time: 61m
        alertname: ErrataSnapshotStale
        exp_alerts:
          - exp_labels: {severity: "medium"}
            exp_annotations:
              summary: "No snapshot has been published for an hour."
              runbook: docs/runbook.md#erratasnapshotstale
      - {eval_time: 72m, alertname: ErrataSnapshotStale, exp_alerts: []}

  - name: ErrataSealBroken
    interval: 1m
    input_series:
      - series: 'errata_seal_breaks'
        values: '0 2 0'
    alert_rule_test:
      - {eval_time: 0m, alertname: ErrataSealBroken, exp_alerts: []}
      - eval_time: 1m
        alertname: ErrataSealBroken
        exp_alerts:
          - exp_labels: {severity: "critical"}
            exp_annotations:
              summary: "The log is not as it was sealed. Breaks: 2."
              runbook: docs/runbook.md#erratasealbroken
      - {eval_time: 2m, alertname: ErrataSealBroken, exp_alerts: []}

  - name: ErrataSealsUnchecked
    interval: 1m
    input_series:
      - series: 'errata_seal_check_timestamp_seconds'
        values: '0x2940'
    alert_rule_test:
      - {eval_time: 48h, alertname: ErrataSealsUnchecked, exp_alerts: []}
      - eval_time: 49h
        alertname: ErrataSealsUnchecked
        exp_alerts:
          - exp_labels: {severity: "medium"}
            exp_annotations:
              summary: "The log's seals have not been checked for two days."
              runbook: docs/runbook.md#erratasealsunchecked

  - name: ErrataGateSlow
    interval: 1m
    input_series:
      - series: 'errata_gate_duration_seconds_bucket{le="0.01"}'
        values: '0+9x30 280+10x30'
      - series: 'errata_gate_duration_seconds_bucket{le="0.1"}'
        values: '0+10x61'
      - series: 'errata_gate_duration_seconds_bucket{le="+Inf"}'
        values: '0+10x61'
    alert_rule_test:
      - {eval_time: 10m, alertname: ErrataGateSlow, exp_alerts: []}
      - eval_time: 20m
        alertname: ErrataGateSlow
        exp_alerts:
          - exp_labels: {severity: "medium"}
            exp_annotations:
              summary: "One gate decision in a hundred takes over 10 ms."
              runbook: docs/runbook.md#erratagateslow
      - {eval_time: 45m, alertname: ErrataGateSlow, exp_alerts: []}

  - name: ErrataLogUnreachable
    interval: 1m
    input_series:
      - series: 'errata_log_up'
        values: '1 0 0 1'
    alert_rule_test:
      - {eval_time: 1m, alertname: ErrataLogUnreachable, exp_alerts: []}
      - eval_time: 2m
        alertname: ErrataLogUnreachable
        exp_alerts:
          - exp_labels: {severity: "critical"}
            exp_annotations:
              summary: "A server can't reach the log."
              runbook: docs/runbook.md#erratalogunreachable
      - {eval_time: 3m, alertname: ErrataLogUnreachable, exp_alerts: []}

  - name: ErrataDown
    interval: 1m
    input_series:
      - series: 'up{job="errata-worker",instance="w:1"}'
        values: '1 0 0 0 1'
      - series: 'up{job="other"}'
        values: '0x4'
    alert_rule_test:
      - {eval_time: 2m, alertname: ErrataDown, exp_alerts: []}
      - eval_time: 3m
        alertname: ErrataDown
        exp_alerts:
          - exp_labels: {job: "errata-worker", instance: "w:1", severity: "critical"}
            exp_annotations:
              summary: "Prometheus can't reach w:1."
              runbook: docs/runbook.md#erratadown
      - {eval_time: 4m, alertname: ErrataDown, exp_alerts: []}
