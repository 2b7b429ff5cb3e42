# Alerts for a job named bloomgate that scrapes [control] metrics.
groups:
  - name: bloomgate
    rules:
      - alert: BloomgateDown
        expr: up{job="bloomgate"} == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The milter on {{ $labels.instance }} is down, so the MTA defers all mail. Run bloomgate doctor.
      - alert: BloomgateLookupsFail
        expr: increase(bloomgate_failed_lookups_total[5m]) > 0
        labels: {severity: page}
        annotations:
          summary: Lookups fail on {{ $labels.instance }}, so some mail is deferred. Run bloomgate store verify.
      - alert: BloomgateZoneFails
        expr: increase(bloomgate_dns_replies_total{code="servfail"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A zone on {{ $labels.instance }} answers SERVFAIL. Its lookups fail, or the disk cannot keep up.
      - alert: BloomgateLookupsSlow
        expr: histogram_quantile(0.99, rate(bloomgate_lookup_seconds_bucket[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One lookup in a hundred takes over 50 ms on {{ $labels.instance }}. Check the disk and the memory.
      - alert: BloomgateAuditRecordsLost
        expr: increase(bloomgate_audit_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Refusals on {{ $labels.instance }} are not being recorded. The disk may be full.
      - alert: BloomgateFeedStale
        # Narrow this to the lists that have a source.
        expr: bloomgate_list_age_seconds > 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: The list {{ $labels.list }} has not changed for a week. Run bloomgate update.
      - alert: BloomgateRefusalsJump
        # The usual rate is the average of what history there is. With none, as in the daemon's first hour, it is 0.
        expr: >
          rate(bloomgate_verdicts_total{action="reject"}[15m])
          > 0.1 + 10 * (
            avg_over_time(rate(bloomgate_verdicts_total{action="reject"}[15m])[1d:5m] offset 1h)
            or 0 * rate(bloomgate_verdicts_total{action="reject"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The list {{ $labels.list }} refuses ten times its usual share. See bloomgate report and rollback.
      - alert: BloomgateLoginBarred
        expr: increase(bloomgate_trigger_listed_total{key="login"}[15m]) > 0
        labels: {severity: page}
        annotations:
          summary: The trigger {{ $labels.trigger }} has barred a login, which may be stolen. Run bloomgate triggers.
      - alert: BloomgateTriggerStopped
        expr: bloomgate_trigger_stopped == 1
        labels: {severity: warning}
        annotations:
          summary: The trigger {{ $labels.trigger }} has reached its limit, and lists nothing. Run bloomgate triggers.
      - alert: BloomgateReadOnly
        expr: bloomgate_read_only == 1
        labels: {severity: page}
        annotations:
          summary: The state directory on {{ $labels.instance }} is read-only, so nothing is changed or audited.
      - alert: BloomgateClockWrong
        expr: bloomgate_clock_jumped == 1 or bloomgate_clock_differs == 1
        labels: {severity: warning}
        annotations:
          summary: The clock on {{ $labels.instance }} has jumped, or differs from the fleet's. Run bloomgate doctor.
      - alert: BloomgateFleetBehind
        expr: bloomgate_fleet_lag_seconds > 60 or bloomgate_fleet_outbox_depth > 0 or bloomgate_fleet_held > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Listings on {{ $labels.instance }} are out of step. Run bloomgate fleet status.
