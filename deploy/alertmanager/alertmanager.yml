route:
  receiver: day
  group_by: [alertname]
  routes:
    - matchers: ['severity=~"critical|high"']
      receiver: pager
      group_wait: 5s

# Add your own pager, chat or mail to each. Until then, alerts show only in Alertmanager's page.
receivers:
  - name: pager
  - name: day

inhibit_rules:
  - source_matchers: ['alertname="ErrataLogUnreachable"']
    target_matchers: ['alertname=~"ErrataConsumerLag|ErrataSnapshotStale|ErrataAuditMissed"']
