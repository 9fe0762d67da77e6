# A pipeline that has stalled cannot raise its own alerts, so Prometheus watches it from outside.
groups:
  - name: vppflow
    rules:
      - alert: VppflowNoWorker
        expr: absent(vppflow_workers)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker can be scraped, so inputs and deadlines may be waiting. Start one.

      - alert: VppflowShardStalled
        expr: max by (job, shard) (vppflow_shard_lag_seconds) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: An input of shard {{ $labels.shard }} has waited {{ $value }} s. See `vppflow status`.

      - alert: VppflowShardUnowned
        expr: max by (job, shard) (vppflow_shard_owned) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker has caught up with shard {{ $labels.shard }}. See the workers' logs.

      - alert: VppflowCommitsFailing
        expr: sum by (job) (rate(vppflow_batches_total{outcome=~"refused|unknown"}[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The server refuses decisions, or does not answer them. See `vppflow status`.

      - alert: VppflowRoleUnstaffed
        expr: min by (job, role) (vppflow_role_unstaffed) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No worker has the role {{ $labels.role }}. Start one.

      - alert: VppflowStreamFilling
        expr: max by (job, stream) (vppflow_stream_bytes / (vppflow_stream_max_bytes > 0)) > 0.7
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} is {{ $value | humanizePercentage }} full. Raise its size."

      - alert: VppflowArchiveFailing
        expr: max by (job) (vppflow_archive_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker cannot use the archive, so the streams may fill. See `vppflow status`.
