# Each alert has an entry in docs/runbook.md and a test in alerts_test.yml.
groups:
  - name: errata
    rules:
      - alert: ErrataHardcodedPathSurge
        expr: errata_recent_hardcoded_paths > 5
        labels: {severity: high}
        annotations:
          summary: "Agents wrote {{ $value }} hard-coded paths in 5 minutes."
          runbook: docs/runbook.md#erratahardcodedpathsurge

      - alert: ErrataTestPollution
        expr: time() - errata_last_finding_timestamp_seconds{rule="test_pollution"} < 300
        labels: {severity: critical}
        annotations:
          summary: "An agent put a test file among the sources."
          runbook: docs/runbook.md#erratatestpollution

      - alert: ErrataSecurityViolation
        expr: >-
          time() -
          errata_last_finding_timestamp_seconds{rule=~"secret|destructive_command|gate_tampering|insecure_code",
          severity="critical"} < 300
        labels: {severity: critical}
        annotations:
          summary: "An agent's action had a critical {{ $labels.rule }} finding."
          runbook: docs/runbook.md#erratasecurityviolation

      - alert: ErrataFalseClaims
        expr: errata_recent_false_claims / errata_recent_sessions > 0.1 and errata_recent_false_claims >= 3
        labels: {severity: high}
        annotations:
          summary: "{{ $labels.agent }} made a false claim in {{ $value | humanizePercentage }} of its latest sessions."
          runbook: docs/runbook.md#erratafalseclaims

      - alert: ErrataHighFalsePositiveRate
        expr: errata_false_positive_ratio > 0.2
        labels: {severity: medium}
        annotations:
          summary: "People overturned {{ $value | humanizePercentage }} of the day's {{ $labels.rule }} findings."
          runbook: docs/runbook.md#erratahighfalsepositiverate

      - alert: ErrataLearningStalled
        expr: >-
          time() - errata_unlearned_since_timestamp_seconds > 86400 and on (instance) time() -
          errata_last_finding_timestamp_seconds < 86400
        labels: {severity: low}
        annotations:
          summary: "There have been mistakes, but no new lesson, for a day."
          runbook: docs/runbook.md#erratalearningstalled

      - alert: ErrataConsumerLag
        expr: >-
          sum without (partition) (errata_lag_records) > 100000 or sum without (partition)
          (errata_lag_records > 0 and errata_lag_records > errata_lag_records offset 5m and
          resets(errata_lag_records[10m]) == 0)
        for: 10m
        labels: {severity: high}
        annotations:
          summary: "The workers are {{ $value }} records behind."
          runbook: docs/runbook.md#errataconsumerlag

      - alert: ErrataDeadLetters
        expr: time() - errata_last_dead_letter_timestamp_seconds < 900
        labels: {severity: medium}
        annotations:
          summary: "A producer sent a message that could not be read."
          runbook: docs/runbook.md#erratadeadletters

      - alert: ErrataAuditMissed
        expr: time() - errata_unaudited_since_timestamp_seconds > 32 * 3600
        labels: {severity: medium}
        annotations:
          summary: "Actions have waited over 32 hours for an audit."
          runbook: docs/runbook.md#errataauditmissed

      - alert: ErrataAuditFailed
        expr: errata_audit_failures > 0 and time() - errata_last_audit_timestamp_seconds < 86400
        labels: {severity: low}
        annotations:
          summary: "The last audit could not evaluate {{ $value }} actions."
          runbook: docs/runbook.md#errataauditfailed

      - alert: ErrataJudgeDown
        expr: errata_judge_up == 0
        labels: {severity: medium}
        annotations:
          summary: "Tier {{ $labels.tier }} of the audit gives no answers."
          runbook: docs/runbook.md#erratajudgedown

      - alert: ErrataReviewOverdue
        expr: time() - errata_oldest_review_timestamp_seconds > 86400
        labels: {severity: low}
        annotations:
          summary: "A review has waited over 24 hours."
          runbook: docs/runbook.md#erratareviewoverdue

      - alert: ErrataSnapshotStale
        expr: time() - errata_snapshot_timestamp_seconds > 3600
        labels: {severity: medium}
        annotations:
          summary: "No snapshot has been published for an hour."
          runbook: docs/runbook.md#erratasnapshotstale

      - alert: ErrataSealBroken
        expr: errata_seal_breaks > 0
        labels: {severity: critical}
        annotations:
          summary: "The log is not as it was sealed. Breaks: {{ $value }}."
          runbook: docs/runbook.md#erratasealbroken

      - alert: ErrataSealsUnchecked
        expr: time() - errata_seal_check_timestamp_seconds > 2 * 86400
        for: 30m
        labels: {severity: medium}
        annotations:
          summary: "The log's seals have not been checked for two days."
          runbook: docs/runbook.md#erratasealsunchecked

      - alert: ErrataGateSlow
        expr: histogram_quantile(0.99, rate(errata_gate_duration_seconds_bucket[10m])) > 0.01
        for: 15m
        labels: {severity: medium}
        annotations:
          summary: "One gate decision in a hundred takes over 10 ms."
          runbook: docs/runbook.md#erratagateslow

      - alert: ErrataLogUnreachable
        expr: errata_log_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A server can't reach the log."
          runbook: docs/runbook.md#erratalogunreachable

      - alert: ErrataDown
        expr: up{job=~"errata.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus can't reach {{ $labels.instance }}."
          runbook: docs/runbook.md#erratadown
